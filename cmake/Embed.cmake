# cke_embed(TARGET SYMBOL FILE) compiles FILE into TARGET as
#   const char SYMBOL[];       with a NUL byte after the contents
#   const size_t SYMBOL_size;  without that byte

if(CMAKE_SCRIPT_MODE_FILE)
  file(READ ${INPUT} hex HEX)
  string(REGEX REPLACE "(..)" "\\\\x\\1" bytes "${hex}")
  file(WRITE ${OUTPUT} "#include <stddef.h>\n"
    "_Alignas(16) const char ${SYMBOL}[] = \"${bytes}\";\n"
    "const size_t ${SYMBOL}_size = sizeof ${SYMBOL} - 1;\n")
  return()
endif()

function(cke_embed target symbol input)
  get_filename_component(input ${input} ABSOLUTE)
  set(output ${CMAKE_CURRENT_BINARY_DIR}/${symbol}.c)
  add_custom_command(OUTPUT ${output} DEPENDS ${input} VERBATIM
    COMMAND ${CMAKE_COMMAND} -DINPUT=${input} -DOUTPUT=${output} -DSYMBOL=${symbol}
            -P ${CMAKE_CURRENT_FUNCTION_LIST_FILE})
  target_sources(${target} PRIVATE ${output})
endfunction()
