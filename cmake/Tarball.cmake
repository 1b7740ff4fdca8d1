# CPack reads this once for each generator.
if(CPACK_GENERATOR STREQUAL TGZ)
  set(CPACK_COMPONENTS_ALL headless runtime)
  cmake_host_system_information(RESULT processor QUERY OS_PLATFORM)
  set(CPACK_PACKAGE_FILE_NAME ckeprof-${CPACK_PACKAGE_VERSION}-headless-${processor})
  set(CPACK_ARCHIVE_FILE_NAME ${CPACK_PACKAGE_FILE_NAME})
endif()
