# A GPU on another machine.
yoke_add_subfolders()
