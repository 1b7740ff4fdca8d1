list(APPEND scanner ../lexer.c ../accesses/parameters.c flow.c rewrite.c scanner.c variables.c)
list(TRANSFORM scanner PREPEND ${PROJECT_SOURCE_DIR}/collector/opencl/sm/)
target_sources(${target} PRIVATE ${scanner})
unset(scanner)
