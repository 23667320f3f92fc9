# yaml-language-server: $schema=workflow/schemas/config.schema.yaml
# Tokenizers, systems and experiments: docs/configuration.md explains each key.
# To change or add some, put just those in a file of your own and pass it with --configfile.

data: data # holds DATA/<experiment>/ and DATA/phnrec/
shards: 4 # jobs for each pass over a split's recordings
query_shards: 1 # batches of queries, each searched by jobs of its own

tokenizers:
  # Our own
  whisper:
    {type: neural, model: openai/whisper-small, layers: [8, 10], silent_tail: true, overlap_seconds: 0.6}
  whisper-adapted: {type: adapt, input: whisper, dimensions: 128, skip_silence: true}
  whisper-hubs: {type: hubness, input: whisper-adapted}
  student: {type: student, level_seconds: 1.5}
  student-adapted: {type: adapt, input: student, dimensions: 96, skip_silence: true}
  student-hubs: {type: hubness, input: student-adapted}

  # Wang 2013
  mfcc: {type: mfcc}
  vtln: {type: vtln}
  gmm: {type: gmm, input: vtln}
  asm: {type: asm, input: vtln}
  cz: {type: phnrec, model: phnrec/PHN_CZ_SPDAT_LCRC_N1500}
  hu: {type: phnrec, model: phnrec/PHN_HU_SPDAT_LCRC_N1500}
  ru: {type: phnrec, model: phnrec/PHN_RU_SPDAT_LCRC_N1500}
  cz-gmm: {type: tandem, input: cz}
  hu-gmm: {type: tandem, input: hu}
  ru-gmm: {type: tandem, input: ru}

  # Saxena 2015
  mfcc-13: {type: mfcc, sample_rate: 16000, frame_ms: 20, deltas: 0}
  mfcc-39: {type: mfcc, sample_rate: 16000, frame_ms: 20}
  gmm-256:
    type: gmm
    input: mfcc-39
    components: 256
    temperature: 3
    storage: float32
    distance: symmetric_kl
    floor: 1.0e-6
  mlp: {type: mlp, input: mfcc-13}
  svm: {type: svm, input: mfcc-13}
  svm-random: {type: integration, input: svm, redistribution: random}
  svm-equiprobable: {type: integration, input: svm, redistribution: equiprobable}
  svm-priors: {type: integration, input: svm, redistribution: priors}

systems:
  # Our own
  neural:
    streams: [whisper-adapted, whisper-hubs]
    weights: [1, 0.8]
    trim: true
    crop: 0.04
    hits: all
    expansion: {}
    rescorer: neural
    normalise: similarity
  light:
    like: neural
    streams: [student-adapted, student-hubs]
    rescorer: light

  # Wang 2013
  gmm: {streams: [gmm], dtw: window}
  asm: {like: gmm, streams: [asm]}
  cz: {like: gmm, streams: [cz]}
  hu: {like: gmm, streams: [hu]}
  ru: {like: gmm, streams: [ru]}
  cz-gmm: {like: gmm, streams: [cz-gmm]}
  hu-gmm: {like: gmm, streams: [hu-gmm]}
  ru-gmm: {like: gmm, streams: [ru-gmm]}
  matrix-2: {like: gmm, streams: [gmm, asm]}
  matrix-3: {like: gmm, streams: [gmm, asm, cz]}
  matrix-4: {like: gmm, streams: [gmm, asm, cz, hu]}
  matrix-5: {like: gmm, streams: [gmm, asm, cz, hu, ru]}
  matrix-6: {like: gmm, streams: [gmm, asm, cz, hu, ru, cz-gmm]}
  matrix-7: {like: gmm, streams: [gmm, asm, cz, hu, ru, cz-gmm, hu-gmm]}
  matrix-8: {like: gmm, streams: [gmm, asm, cz, hu, ru, cz-gmm, hu-gmm, ru-gmm]}
  score-2: {like: matrix-2, combination: score}
  score-3: {like: matrix-3, combination: score}
  score-4: {like: matrix-4, combination: score}
  score-5: {like: matrix-5, combination: score}
  score-6: {like: matrix-6, combination: score}
  score-7: {like: matrix-7, combination: score}
  score-8: {like: matrix-8, combination: score}
  matrix-8+prf: {like: matrix-8, feedback: {threshold: -2.2}}
  matrix-2+prf+norm: {like: matrix-8+prf+norm, streams: [gmm, asm]}
  matrix-8+norm: {like: matrix-8, normalise: range}
  matrix-8+prf+norm: {like: matrix-8+prf, normalise: range}

  # Saxena 2015
  seg-mfcc: {streams: [mfcc-39], dtw: segmental, crop: 0.03}
  seg-gmm: {like: seg-mfcc, streams: [gmm-256]}
  seg-mlp: {like: seg-mfcc, streams: [mlp]}
  svm-random: {like: seg-mfcc, streams: [svm-random]}
  svm-equiprobable: {like: seg-mfcc, streams: [svm-equiprobable]}
  svm-priors: {like: seg-mfcc, streams: [svm-priors]}

experiments:
  demo:
    shards: 2
    systems: [light, gmm, asm, matrix-2, score-2, matrix-2+prf+norm, seg-mlp, svm-priors]
    tokenizers:
      svm: {frames: 1000, costs: [8], gammas: [0.75, 1.25]}
      mlp: {units: 256, epochs: 4}
  mboshi:
    systems: &wang2013
      - gmm
      - asm
      - cz
      - hu
      - ru
      - cz-gmm
      - hu-gmm
      - ru-gmm
      - matrix-2
      - matrix-3
      - matrix-4
      - matrix-5
      - matrix-6
      - matrix-7
      - matrix-8
      - score-2
      - score-3
      - score-4
      - score-5
      - score-6
      - score-7
      - score-8
      - matrix-8+prf
      - matrix-8+norm
      - matrix-8+prf+norm
  sws2011: {corpus: {layout: mediaeval}, systems: *wang2013}
  sws2012: {corpus: {layout: mediaeval}, systems: *wang2013}
  sws2013: {corpus: {layout: sws2013}, systems: [gmm, light]}
  quesst14: {corpus: {layout: quesst14}, systems: [gmm, light]}
  librispeech:
    corpus: {speaker_pattern: '^\d+'}
    train: train
    dev: null
    systems: &saxena2015 [seg-mfcc, seg-gmm, seg-mlp, svm-random, svm-equiprobable, svm-priors]
  timit: {corpus: {layout: timit}, train: train, dev: null, systems: *saxena2015}
  digits: {dev: null, eval: dev, systems: [gmm, light]}
