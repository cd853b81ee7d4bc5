# Hashes the sources, so that a result tells apart even builds with uncommitted changes.
# The library gives RELEASE and the folder SOURCES; a program that extends it gives its own NAME and
# FILES, and the file that holds the library's version as BASE.
if(DEFINED BASE)
  file(READ ${BASE} version)
  string(APPEND version +${NAME}.)
else()
  file(GLOB_RECURSE FILES ${SOURCES}/*.cpp ${SOURCES}/*.hpp)
  set(version ${RELEASE}+)
endif()
foreach(file IN LISTS FILES)
  file(SHA1 ${file} hash)
  string(APPEND hashes ${hash})
endforeach()
string(SHA1 hash "${hashes}")
string(SUBSTRING ${hash} 0 12 hash)
file(WRITE version.txt ${version}${hash})
file(WRITE version.cpp "#include \"core/version.hpp\"
const char* phaseline::code_version() { return \"${version}${hash}\"; }
")
