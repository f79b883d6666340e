# Writes a tool's man page from its `--help`, and so from its own table of options.
#   cmake -DTOOL=path -DVERSION=version -DOUTPUT=path -P ManPage.cmake

cmake_path(GET TOOL FILENAME name)
string(TOUPPER ${name} title)
execute_process(COMMAND ${TOOL} --help OUTPUT_VARIABLE help COMMAND_ERROR_IS_FATAL ANY)

string(REPLACE "\\" "\\e" help "${help}")
string(REGEX REPLACE "^OVERVIEW: " ".SH NAME\n${name} \\\\- " help "${help}")
string(REGEX REPLACE "\nUSAGE: ${name} " "\n.SH SYNOPSIS\n.B ${name}\n" help "${help}")
string(REGEX REPLACE "\nOPTIONS:\n" "\n.SH OPTIONS\n" help "${help}")
string(REGEX REPLACE "\n(Generic )?Options:\n" "\n" help "${help}")
string(REGEX REPLACE "\n    =([^ ]+) +-   ([^\n]*)" "\n.br\n\\\\fB\\1\\\\fR: \\2" help "${help}")
string(REGEX REPLACE "\n  (-[^ ]+( <[^>]+>)?) +- " "\n.TP\n.B \\1\n\\\\&" help "${help}")
string(REGEX REPLACE "([ \n])--" "\\1\\\\-\\\\-" help "${help}")
string(REPLACE ".B -" ".B \\-" help "${help}")
string(REGEX REPLACE "\n\n+" "\n" help "${help}")

file(WRITE ${OUTPUT} ".TH ${title} 1 \"\" \"NPU ${VERSION}\"\n${help}"
  ".SH EXIT STATUS\n0 for success, 1 for a mismatch or an error in the input, 2 for bad usage.\n"
  ".SH SEE ALSO\nThe manual, in \\fIshare/doc/npu\\fR under the toolchain's prefix.\n")
