//! Turning a matrix round.

#[inline(always)]
pub const fn transposed<const ROWS: usize, const COLUMNS: usize>(
    matrix: &[[f32; COLUMNS]; ROWS],
) -> [[f32; ROWS]; COLUMNS] {
    let mut out = [[0.0; ROWS]; COLUMNS];
    transpose_into(&mut out, matrix);
    out
}

pub const fn transpose_into<const ROWS: usize, const COLUMNS: usize>(
    out: &mut [[f32; ROWS]; COLUMNS],
    matrix: &[[f32; COLUMNS]; ROWS],
) {
    let mut row = 0;
    while row < ROWS {
        let mut column = 0;
        while column < COLUMNS {
            out[column][row] = matrix[row][column];
            column += 1;
        }
        row += 1;
    }
}
