# Draws sweep.csv as SVG: cycles against scratchpad size, with a line for each array size.
function x(kib) { return 90 + 75 * log(kib / 16) / log(2) }
function y(count) { return 330 - 300 * count / most }
function label(at_x, at_y, anchor, colour, text) {
  printf "<text x='%d' y='%d' text-anchor='%s' fill='%s'>%s</text>\n", at_x, at_y, anchor, colour, text
}

NR > 1 {
  array[NR] = $1; size[NR] = $2; cycles[NR] = $3
  if ($3 > most) most = $3
}

END {
  if (NR < 2) exit 1
  print "<svg xmlns='http://www.w3.org/2000/svg' width='640' height='380' font-family='sans-serif' font-size='12'>"
  print "<rect width='640' height='380' fill='white'/>"
  for (part = 0; part <= 4; part++) {
    printf "<path d='M 80 %d H 550' stroke='lightgray'/>\n", y(most * part / 4)
    label(74, y(most * part / 4) + 4, "end", "black", int(most * part / 4))
  }
  for (kib = 16; kib <= 1024; kib *= 2) label(x(kib), 348, "middle", "black", kib)
  label(315, 370, "middle", "black", "scratchpad, KiB")
  label(74, 16, "end", "black", "cycles")

  split("steelblue darkorange seagreen firebrick", colours, " ")
  for (row = 2; row <= NR; row++) {
    if (array[row] != array[row - 1]) { colour = colours[++lines]; points = "" }
    points = points " " x(size[row]) "," y(cycles[row])
    if (array[row] == array[row + 1]) continue
    printf "<polyline points='%s' fill='none' stroke='%s' stroke-width='2'/>\n", points, colour
    label(565, 16 + 18 * lines, "start", colour, array[row] " x " array[row])
  }
  print "</svg>"
}
