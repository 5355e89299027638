//! The store of examples/flash: with the power cut at every byte that a save writes or erases, and
//! on flash that holds something else.

#[path = "../examples/flash/store.rs"]
mod store;

use embassy_futures::block_on;
use microhmm::{Adaptation, Adapter, Hmm};
use rand_xoshiro::{
    Xoshiro128PlusPlus,
    rand_core::{Rng, SeedableRng},
};
use sequential_storage::{
    Error,
    mock_flash::{MockFlashBase, MockFlashError, Operation},
};
use store::{Store, buffer_len};

type Flash<const PAGE_WORDS: usize> = MockFlashBase<3, 4, PAGE_WORDS>;

fn boot<const PAGE_WORDS: usize, const BYTES: usize>(
    flash: &Flash<PAGE_WORDS>,
) -> Store<Flash<PAGE_WORDS>, BYTES> {
    Store::new(flash.clone(), Flash::<PAGE_WORDS>::FULL_FLASH_RANGE)
}

fn cut_every_byte<const N: usize, const M: usize, const PAGE_WORDS: usize, const BYTES: usize>(saves: usize) {
    let rng = Xoshiro128PlusPlus::seed_from_u64;
    let (factory, source) = (Hmm::<N, M>::fully_connected(rng(1)), Hmm::<N, M>::fully_connected(rng(2)));
    let mut readings = source.sample(rng(3));
    let (mut hmm, mut adapter) = (factory.clone(), Adapter::<N, M, 16>::new());
    let (mut flash, mut old) = (Flash::<PAGE_WORDS>::default(), None);
    let (mut writes_cut, mut erases_cut) = (0, 0);

    // What a device has in RAM once it has booted from the store.
    let restored = |store: &mut Store<Flash<PAGE_WORDS>, BYTES>| {
        let (mut hmm, mut adapter) = (factory.clone(), Adapter::<N, M, 16>::new());
        adapter.load(&mut hmm, block_on(store.latest()).unwrap()?).unwrap();
        Some((hmm, adapter.counts().clone()))
    };
    for save in 0..saves {
        for reading in readings.by_ref().take(32) {
            adapter.push(&mut hmm, &Adaptation::new(), reading.symbol).unwrap();
        }
        let new = Some((hmm.clone(), adapter.counts().clone()));
        assert_ne!(new, old);

        for cut in 0.. {
            let mut store = boot::<PAGE_WORDS, BYTES>(&flash);
            store.flash().bytes_until_shutoff = Some(cut);
            let outcome = block_on(store.save(&hmm, &adapter));
            store.flash().bytes_until_shutoff = None;
            let mut store = boot(store.flash());
            let state = restored(&mut store);
            match outcome {
                Ok(()) => {
                    assert_eq!(state, new, "save {save}");
                    (flash, old) = (store.flash().clone(), state);
                    break;
                }
                Err(Error::Storage { value: MockFlashError::EarlyShutoff(_, operation), .. }) => {
                    *if operation == Operation::Erase { &mut erases_cut } else { &mut writes_cut } += 1;
                }
                Err(error) => panic!("save {save}, cut at byte {cut}: {error}"),
            }
            assert!(state == old || state == new, "save {save}, cut at byte {cut}: a third state");
            block_on(store.save(&hmm, &adapter)).unwrap();
            assert_eq!(restored(&mut store), new, "save {save}, tried again after a cut at byte {cut}");
        }
    }
    assert!(writes_cut >= saves * Adapter::<N, M, 16>::IMAGE_LEN);
    assert!(erases_cut >= 4 * PAGE_WORDS, "the saves never came round to a used page");
}

#[test]
fn a_cut_leaves_the_old_state_or_the_new_with_several_images_to_a_page() {
    cut_every_byte::<2, 3, 256, { buffer_len(Adapter::<2, 3, 16>::IMAGE_LEN) }>(10);
}

#[test]
fn a_cut_leaves_the_old_state_or_the_new_with_one_image_to_a_4_kib_page() {
    cut_every_byte::<8, 16, 1024, { buffer_len(Adapter::<8, 16, 16>::IMAGE_LEN) }>(3);
}

const SMALL: usize = buffer_len(Adapter::<2, 3, 16>::IMAGE_LEN);
const LARGE: usize = buffer_len(Adapter::<3, 4, 16>::IMAGE_LEN);

/// A model that differs with `seed`, and an adapter that has started from it.
fn adapted<const N: usize, const M: usize>(seed: u64) -> (Hmm<N, M>, Adapter<N, M, 16>) {
    let (mut hmm, mut adapter) =
        (Hmm::fully_connected(Xoshiro128PlusPlus::seed_from_u64(seed)), Adapter::new());
    (0..32).for_each(|t| adapter.push(&mut hmm, &Adaptation::new(), t % M).unwrap());
    (hmm, adapter)
}

/// Saves `saves` models, and boots with each.
fn save_and_boot<const N: usize, const M: usize, const PAGE_WORDS: usize, const BYTES: usize>(
    flash: &mut Flash<PAGE_WORDS>,
    saves: u64,
) {
    for seed in 0..saves {
        let ((hmm, adapter), mut store) = (adapted::<N, M>(seed), boot::<PAGE_WORDS, BYTES>(flash));
        block_on(store.save(&hmm, &adapter)).unwrap();
        *flash = store.flash().clone();

        let ((mut loaded, mut adapter), mut store) = (adapted::<N, M>(99), boot::<PAGE_WORDS, BYTES>(flash));
        adapter.load(&mut loaded, block_on(store.latest()).unwrap().unwrap()).unwrap();
        assert_eq!(loaded, hmm);
    }
}

#[test]
fn the_smallest_page_that_compiles_holds_an_image() {
    // Two words mark the page, and two head the image.
    const WORDS: usize = SMALL / 4 + 4;
    assert_eq!(Store::<Flash<{ WORDS - 1 }>, SMALL>::IMAGES_PER_PAGE, 0);
    save_and_boot::<2, 3, WORDS, SMALL>(&mut Flash::default(), 8);
}

#[test]
#[should_panic = "too few pages"]
fn two_pages_of_one_image_each_are_refused_at_the_start() {
    Store::<_, LARGE>::new(Flash::<256>::default(), 0..2048);
}

#[test]
fn an_update_that_shrinks_the_model_boots_without_an_image_and_saves_again() {
    for (small_saves, large_saves) in [(0, 1), (0, 2), (0, 5), (1, 1), (4, 1), (7, 3)] {
        let mut flash = Flash::<256>::default();
        save_and_boot::<2, 3, 256, SMALL>(&mut flash, small_saves);
        save_and_boot::<3, 4, 256, LARGE>(&mut flash, large_saves);
        assert_eq!(block_on(boot::<256, SMALL>(&flash).latest()), Ok(None));

        // The power may fail while the old images are being erased.
        for cut in (0..3600).step_by(199) {
            let ((hmm, adapter), mut store) = (adapted::<2, 3>(0), boot::<256, SMALL>(&flash));
            store.flash().bytes_until_shutoff = Some(cut);
            let outcome = block_on(store.save(&hmm, &adapter));
            assert!(matches!(outcome, Ok(()) | Err(Error::Storage { .. })), "{outcome:?}");
            store.flash().bytes_until_shutoff = None;
            save_and_boot::<2, 3, 256, SMALL>(store.flash(), 10);
        }
    }
}

#[test]
fn flash_that_was_never_erased_boots_without_an_image_and_saves() {
    let mut rng = Xoshiro128PlusPlus::seed_from_u64(1);
    // Some of these leave the words that mark a page erased, so that it looks empty.
    for used in [0..3072, 0..100, 0..1024, 40..900, 1000..2100, 1100..1200, 2048..3072, 3000..3072] {
        for fill in [Some(0), Some(0xa5), None] {
            let mut flash = Flash::<256>::default();
            flash.as_bytes_mut()[used.clone()].fill_with(|| fill.unwrap_or(rng.next_u32() as u8));
            let mut store = boot::<256, SMALL>(&flash);
            assert_eq!(block_on(store.latest()), Ok(None), "{used:?} filled with {fill:?}");
            save_and_boot::<2, 3, 256, SMALL>(store.flash(), 10);
        }
    }
}
