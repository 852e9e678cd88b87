# Turns the staged cores' index into a Java constant. Run with cmake -P, given INDEX and OUT.
file(STRINGS "${INDEX}" lines)
list(JOIN lines "," lines)
configure_file("${CMAKE_CURRENT_LIST_DIR}/CoreIndex.java.in" "${OUT}" @ONLY)
file(TOUCH "${OUT}")
