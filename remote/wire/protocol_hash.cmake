# Writes OUTPUT, a header with a hash of FILES.
foreach(file IN LISTS FILES)
  file(SHA256 ${file} hash)
  string(SHA256 all "${all}${hash}")
endforeach()
string(SUBSTRING ${all} 0 16 all)
file(WRITE ${OUTPUT} "#define YOKE_PROTOCOL_HASH 0x${all}U\n")
