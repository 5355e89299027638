//! Trials in which a person stands up, walks, turns, walks back and sits down: from a file, or simulated.

use std::{array::from_fn, path::Path};

use rand_xoshiro::{
    Xoshiro128PlusPlus,
    rand_core::{Rng, SeedableRng},
};

use crate::table::Table;

pub const LABELS: [&str; 5] = ["seated", "standing_up", "walking", "turning", "sitting_down"];
pub const AXES: usize = 14;
/// Over half a second: each axis's mean and log spread, the turn about gravity, and the size of gravity.
const FEATURES: &str = "ax_mean ay_mean az_mean gx_mean gy_mean gz_mean \
    ax_spread ay_spread az_spread gx_spread gy_spread gz_spread yaw gravity";

pub struct Trial {
    pub person: u32,
    pub readings: Vec<[f32; AXES]>,
    pub labels: Vec<Option<usize>>,
}

pub fn read(path: &Path) -> Result<Vec<Trial>, String> {
    let table = Table::open(path, &["person", "trial", "activity"])?;
    let features = FEATURES.split(' ').map(|name| table.numbers(name)).collect::<Result<Vec<_>, _>>()?;
    let (people, numbers) = (table.column("person")?, table.column("trial")?);
    let label_of = |cell: &crate::table::Cell| match LABELS.iter().position(|&name| name == cell.text()) {
        None if !cell.is_missing() => Err(cell.error(&format!("is not one of {}", LABELS.join(", ")))),
        label => Ok(label),
    };
    let labels = table.column("activity")?.iter().map(label_of).collect::<Result<Vec<_>, _>>()?;
    let (rows, key): (Vec<_>, _) =
        ((0..labels.len()).collect(), |row: usize| (people[row].text(), numbers[row].text()));
    let trial = |rows: &[usize]| {
        let person = &people[rows[0]];
        Ok(Trial {
            person: person.text().parse().map_err(|_| person.error("is not a whole number"))?,
            readings: rows.iter().map(|&row| from_fn(|axis| features[axis][row])).collect(),
            labels: rows.iter().map(|&row| labels[row]).collect(),
        })
    };
    rows.chunk_by(|&a, &b| key(a) == key(b)).map(trial).collect()
}

/// Five trials by each of nine people. Sitting down is standing up in reverse, so only order tells them apart.
pub fn simulate() -> Vec<Trial> {
    let mut rng = Xoshiro128PlusPlus::seed_from_u64(1);
    let mut noise = move || (rng.next_u32() as f32 - rng.next_u32() as f32) / u32::MAX as f32;
    let trial = |number: u32| {
        let mut trial = Trial { person: 1 + number / 5, readings: Vec::new(), labels: Vec::new() };
        for (label, usual) in
            [(0, 8.0), (1, 13.0), (2, 26.0), (3, 12.0), (2, 26.0), (3, 12.0), (4, 13.0), (0, 8.0)]
        {
            let rows = (usual * (1.0 + 0.3 * noise())) as usize;
            for row in 0..rows {
                let done = row as f32 / rows as f32;
                // The tilt of the arm, its swing, and the turn.
                let motion = [
                    [0.0, 0.0, 0.0],
                    [done, 0.5, 0.0],
                    [1.0, 1.0, 0.0],
                    [1.0, 0.8, 1.0],
                    [1.0 - done, 0.5, 0.0],
                ];
                trial.readings.push(from_fn(|axis| motion[label][axis % 3] + 0.5 * noise()));
                trial.labels.push(Some(label));
            }
        }
        trial
    };
    (0..45).map(trial).collect()
}
