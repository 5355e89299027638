//! Cuts the power at every byte that a save writes or erases, through the store of examples/flash.

#[path = "../examples/flash/store.rs"]
mod store;

use embassy_futures::block_on;
use microhmm::{Adaptation, Adapter, Hmm};
use rand_xoshiro::{Xoshiro128PlusPlus, rand_core::SeedableRng};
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
