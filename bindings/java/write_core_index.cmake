# Turns the staged cores' index into a Java constant. Run with cmake -P, given INDEX, OUT,
# RELEASE and BUILT_IN.
file(STRINGS "${INDEX}" lines)
list(JOIN lines "," lines)
list(JOIN BUILT_IN " " built_in)
configure_file("${CMAKE_CURRENT_LIST_DIR}/CoreIndex.java.in" "${OUT}" @ONLY)
file(TOUCH "${OUT}")
