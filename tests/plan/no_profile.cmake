# ctest reads this before it runs anything, so that no test of the project uses the profile in the home folder.
set(ENV{YOKE_PROFILE} none)
