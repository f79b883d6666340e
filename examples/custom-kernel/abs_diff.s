# How far each pixel has changed, less what noise explains. abs_diff.nir says the same.

SIDE = 96
ROWS = 12  # In one tile.
TILE = ROWS * SIDE

  .input  previous, i8, [1, SIDE, SIDE, 1]
  .input  current,  i8, [1, SIDE, SIDE, 1]
  .input  noise,    i8, [1]
  .output change,   i8, [1, SIDE, SIDE, 1]

  .buffer floor,  1
  .buffer old,    TILE
  .buffer new,    TILE
  .buffer high,   TILE
  .buffer low,    TILE
  .buffer spread, TILE * 2
  .buffer result, TILE

  DMA_LOAD floor, noise, 1
  LI a0, 0
  LOOP SIDE / ROWS
    DMA_LOAD  old, previous(a0), TILE
    DMA_LOAD  new, current(a0), TILE
    VMAX      high, old, new, TILE
    VMIN      low, old, new, TILE
    VSUB      spread, high, low, TILE, dst_type=i16
    VSUB      result, spread, floor, TILE, type=i16, b_type=i8, b_step=0, dst_type=i8, low=0
    DMA_STORE change(a0), result, TILE
    ADDI a0, a0, TILE
  ENDLOOP
