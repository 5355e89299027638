/* microhmm for C: train and run one shape of hidden Markov model, in memory that the caller owns.
 *
 * Every function returns MICROHMM_OK or a negative error code. On an error it changes nothing.
 * Null and misaligned pointers are refused. The arguments of one call must not overlap, and an
 * object that one call may change must not be in use by another.
 *
 * The Rust build reads every `#define NAME number` below, so this file is the only place for them.
 */
#ifndef MICROHMM_H
#define MICROHMM_H

#include <stdalign.h>
#include <stddef.h>
#include <stdint.h>

#ifdef __cplusplus
extern "C" {
#endif

/* N, M (at most 255), and the room that training has for its rows. More room is faster. */
#define MICROHMM_STATES 2
#define MICROHMM_SYMBOLS 3
#define MICROHMM_WORKSPACE_BYTES 1024

/* If one of these does not suit the three above, the Rust build fails and gives the right value. */
#define MICROHMM_MODEL_BYTES 160
#define MICROHMM_FILTER_BYTES 64
#define MICROHMM_TRAINER_BYTES 1536
#define MICROHMM_IMAGE_BYTES 76
#define MICROHMM_ALIGNMENT 16

/* The symbol for a missing reading. */
#define MICROHMM_MISSING 255

#define MICROHMM_OK 0
#define MICROHMM_ERROR_NULL (-1)          /* a pointer is null */
#define MICROHMM_ERROR_MISALIGNED (-2)    /* a pointer is not aligned for its type */
#define MICROHMM_ERROR_UNINITIALISED (-3) /* a model or filter has not been set up */
#define MICROHMM_ERROR_ENTRY (-4)         /* a probability is negative, NaN or infinite */
#define MICROHMM_ERROR_ROW_SUM (-5)       /* a row does not sum to one */
#define MICROHMM_ERROR_SYMBOL (-6)        /* a symbol is neither below M nor MICROHMM_MISSING */
#define MICROHMM_ERROR_IMPOSSIBLE (-7)    /* the model cannot produce the readings */
#define MICROHMM_ERROR_NO_DATA (-8)       /* there is no symbol to train on */
#define MICROHMM_ERROR_SETTING (-9)       /* the tolerance is negative, NaN or infinite */
#define MICROHMM_ERROR_SIZE (-10)         /* a buffer or the workspace is too small, or a length too large */
#define MICROHMM_ERROR_ERASED (-11)       /* the image is erased memory */
#define MICROHMM_ERROR_DAMAGED (-12)      /* the image is damaged or cut short, or is no image */
#define MICROHMM_ERROR_INCOMPATIBLE (-13) /* the image has another version, kind or shape */
#define MICROHMM_ERROR_OTHER (-14)

/* Why training stopped. */
#define MICROHMM_CONVERGED 1
#define MICROHMM_OUT_OF_ITERATIONS 2
#define MICROHMM_STATES_ALIKE 3 /* the starting states emit alike, so training cannot separate them */

/* Opaque. Each may be copied, and must be all zeros (as a static is) until it is set up. */
typedef struct { alignas(MICROHMM_ALIGNMENT) uint8_t opaque[MICROHMM_MODEL_BYTES]; } microhmm_model;
typedef struct { alignas(MICROHMM_ALIGNMENT) uint8_t opaque[MICROHMM_FILTER_BYTES]; } microhmm_filter;
/* Scratch memory for training. It needs no setting up, and is free between calls. */
typedef struct { alignas(MICROHMM_ALIGNMENT) uint8_t opaque[MICROHMM_TRAINER_BYTES]; } microhmm_trainer;

typedef struct {
    float initial[MICROHMM_STATES];
    float transition[MICROHMM_STATES][MICROHMM_STATES]; /* [from][to] */
    float emission[MICROHMM_STATES][MICROHMM_SYMBOLS];  /* [state][symbol] */
    float end[MICROHMM_STATES]; /* completes each transition row; all zeros for a model without ends */
} microhmm_parameters;

typedef struct {
    const uint8_t *symbols; /* may be null if length is 0 */
    size_t length;
} microhmm_sequence;

typedef struct {
    int32_t status; /* why training stopped */
    uint32_t iterations;
    float log_likelihood; /* of all the sequences, in the last pass over them */
} microhmm_report;

/* Sets a model up. Rows that sum to within 0.025 of one are scaled to one. */
int32_t microhmm_model_init(microhmm_model *model, const microhmm_parameters *parameters);
int32_t microhmm_model_parameters(const microhmm_model *model, microhmm_parameters *parameters);

/* Writes an image of MICROHMM_IMAGE_BYTES, or sets a model up from one, at any alignment. */
int32_t microhmm_model_save(const microhmm_model *model, uint8_t *buffer, size_t length);
int32_t microhmm_model_load(microhmm_model *model, const uint8_t *image, size_t length);

/* Baum-Welch, until an iteration gains less than `tolerance` nats a symbol; 0 runs every iteration. */
int32_t microhmm_train(microhmm_model *model, microhmm_trainer *trainer, const microhmm_sequence *sequences,
                       size_t count, uint32_t max_iterations, float tolerance, microhmm_report *report);

/* Sets a filter up, at the start of a sequence. */
int32_t microhmm_filter_init(microhmm_filter *filter);
int32_t microhmm_filter_update(microhmm_filter *filter, const microhmm_model *model, uint8_t symbol);
/* The probability of each state, and the log-likelihood of the readings so far. */
int32_t microhmm_filter_belief(const microhmm_filter *filter, float belief[MICROHMM_STATES]);
int32_t microhmm_filter_log_likelihood(const microhmm_filter *filter, float *log_likelihood);

#ifdef __cplusplus
}
#endif

#endif
