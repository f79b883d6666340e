# Prints the enumerations of the driver's headers as the manual's tables: a row for each value that has a comment.
#   awk -f tables.awk npu_registers.h
/^enum [A-Za-z]+ \{$/ { title = $2 }

$2 == "=" && $4 == "//" {
  if (title != "") printf "\n| `%s` | Value | Meaning |\n| --- | --- | --- |\n", title
  title = ""
  sub(/,$/, "", $3)
  printf "| `%s` | %s | %s |\n", $1, $3, substr($0, index($0, "//") + 3)
}
