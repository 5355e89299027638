//! One number for each parameter of a model.

/// One number for each parameter: a model's probabilities, or the counts behind them.
#[derive(Clone, Debug, PartialEq)]
#[cfg_attr(feature = "defmt", derive(defmt::Format))]
pub struct Table<const N: usize, const M: usize> {
    pub initial: [f32; N],
    /// `[from][to]`
    pub transition: [[f32; N]; N],
    /// `[symbol][state]`, so that a step reads one contiguous row.
    pub emission: [[f32; N]; M],
    /// All zero in a model without end probabilities.
    pub end: [f32; N],
}

impl<const N: usize, const M: usize> Table<N, M> {
    pub const ZERO: Self =
        Self { initial: [0.0; N], transition: [[0.0; N]; N], emission: [[0.0; N]; M], end: [0.0; N] };

    /// Initial, transition, emission and end.
    pub const PARTS: usize = 4;

    /// The cells of one of the [`PARTS`](Self::PARTS), in storage order.
    #[inline]
    pub const fn part(&self, index: usize) -> &[f32] {
        match index {
            0 => &self.initial,
            1 => self.transition.as_flattened(),
            2 => self.emission.as_flattened(),
            _ => &self.end,
        }
    }

    #[inline]
    pub const fn part_mut(&mut self, index: usize) -> &mut [f32] {
        match index {
            0 => &mut self.initial,
            1 => self.transition.as_flattened_mut(),
            2 => self.emission.as_flattened_mut(),
            _ => &mut self.end,
        }
    }

    /// Zeroes the table in place; assigning [`ZERO`](Self::ZERO) may build it on the stack first.
    pub fn clear(&mut self) {
        (0..Self::PARTS).for_each(|part| self.part_mut(part).fill(0.0));
    }

    /// Copies `source` in place; `clone_from` may go through the stack.
    pub fn copy_from(&mut self, source: &Self) {
        self.initial = source.initial;
        self.transition = source.transition;
        self.emission = source.emission;
        self.end = source.end;
    }
}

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
