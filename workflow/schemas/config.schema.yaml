# Written by `make format` from the structs that check the config. Do not edit.
$schema: https://json-schema.org/draft/2020-12/schema
type: object
properties:
  tokenizers: &id001
    type: object
    additionalProperties:
      anyOf:
      - {$ref: '#/$defs/Adapt'}
      - {$ref: '#/$defs/Asm'}
      - {$ref: '#/$defs/Gmm'}
      - {$ref: '#/$defs/Hubness'}
      - {$ref: '#/$defs/Imported'}
      - {$ref: '#/$defs/Integration'}
      - {$ref: '#/$defs/Mfcc'}
      - {$ref: '#/$defs/Mlp'}
      - {$ref: '#/$defs/Neural'}
      - {$ref: '#/$defs/Phnrec'}
      - {$ref: '#/$defs/Student'}
      - {$ref: '#/$defs/Svm'}
      - {$ref: '#/$defs/Tandem'}
      - {$ref: '#/$defs/Vtln'}
  systems: &id002
    type: object
    additionalProperties:
      anyOf:
      - {$ref: '#/$defs/System'}
  experiments:
    type: object
    additionalProperties:
      anyOf:
      - {$ref: '#/$defs/Experiment'}
  sweeps:
    type: object
    additionalProperties:
      anyOf:
      - {$ref: '#/$defs/Sweep'}
  data:
    anyOf:
    - {type: string}
    - {type: integer}
    default: data
  shards: {type: integer, minimum: 1, default: 4}
  query_shards: {type: integer, minimum: 1, default: 1}
  only:
    anyOf:
    - {type: string}
    - type: array
      items: {type: string}
    default: []
additionalProperties: false
$defs:
  Experiment:
    type: object
    properties:
      systems:
        type: array
        items: {type: string, pattern: '^\w[\w.+-]*$'}
        default: []
      corpus:
        anyOf:
        - {$ref: '#/$defs/Recordings'}
        - {$ref: '#/$defs/Folder'}
        - {$ref: '#/$defs/Mediaeval'}
        - {$ref: '#/$defs/Sws2013'}
        - {$ref: '#/$defs/Quesst14'}
        - {$ref: '#/$defs/Timit'}
      train:
        anyOf:
        - {type: string, pattern: '^\w[\w.+-]*$'}
        - {type: 'null'}
        default: null
      dev:
        anyOf:
        - {type: string, pattern: '^\w[\w.+-]*$'}
        - {type: 'null'}
        default: dev
      eval: {type: string, pattern: '^\w[\w.+-]*$', default: eval}
      tokenizers: *id001
      overrides: *id002
      shards:
        anyOf:
        - {type: integer, minimum: 1}
        - {type: 'null'}
        default: null
      spelling:
        $ref: '#/$defs/SpellingOptions'
        default:
          language: null
          respellings: null
          transcripts: []
          transcript_tier: null
      scoring:
        anyOf:
        - {$ref: '#/$defs/Rules'}
    additionalProperties: false
  SpellingOptions:
    type: object
    properties:
      language:
        anyOf:
        - {type: string}
        - {type: 'null'}
        default: null
      respellings:
        anyOf:
        - {type: string}
        - type: object
          additionalProperties: {type: string}
        - {type: 'null'}
        default: null
      transcripts:
        anyOf:
        - {type: string}
        - type: array
          items: {type: string}
        default: []
      transcript_tier:
        anyOf:
        - {type: string}
        - {type: 'null'}
        default: null
    additionalProperties: false
  Rules:
    description: What is left out is the protocol's own.
    type: object
    properties:
      protocol:
        enum: [nist, quesst, sws2013]
        default: quesst
      cost_miss:
        anyOf:
        - {type: number, exclusiveMinimum: 0}
        - {type: 'null'}
        default: null
      cost_fa:
        anyOf:
        - {type: number, exclusiveMinimum: 0}
        - {type: 'null'}
        default: null
      prior:
        anyOf:
        - {type: number, exclusiveMinimum: 0, exclusiveMaximum: 1}
        - {type: 'null'}
        default: null
    additionalProperties: false
  Sweep:
    description: 'Variants of a system: every combination of the listed values. The best on dev is reported.'
    type: object
    properties:
      system:
        anyOf:
        - {type: string, pattern: '^\w[\w.+-]*$'}
        - type: array
          items: {type: string, pattern: '^\w[\w.+-]*$'}
      settings:
        type: object
        default: {}
      tokenizers:
        type: object
        additionalProperties: {type: object}
        default: {}
      metric:
        enum: [eer, map, min_cnxe, mtwv, occurrence_map, p_at_n]
        default: map
    additionalProperties: false
  System:
    type: object
    properties:
      streams:
        type: array
        items: {type: string, pattern: '^\w[\w.+-]*$'}
        minItems: 1
      weights:
        type: array
        items: {type: number, exclusiveMinimum: 0}
        default: []
      combination:
        enum: [matrix, score]
        default: matrix
      dtw:
        enum: [segmental, slope, window]
        default: slope
      band: {type: number, minimum: 0, maximum: 1, default: 0.3333333333333333}
      skip: {type: integer, minimum: 1, maximum: 100, default: 6}
      prune: {type: number, minimum: 0, exclusiveMaximum: 1, default: 0.05}
      given:
        enum: [all, spoken, typed]
        default: all
      trim: {type: boolean, default: false}
      crop: {type: number, minimum: 0, default: 0.0}
      hits:
        enum: [all, best]
        default: best
      feedback:
        anyOf:
        - {$ref: '#/$defs/Feedback'}
        - {type: 'null'}
        default: null
      expansion:
        anyOf:
        - {$ref: '#/$defs/Expansion'}
        - {type: 'null'}
        default: null
      rescorer:
        anyOf:
        - {type: string}
        - {type: 'null'}
        default: null
      merit_shift: {type: number, default: 0.0}
      normalise:
        enum: [none, range, similarity, z]
        default: none
      threshold:
        anyOf:
        - {type: number}
        - {type: 'null'}
        default: null
      yes_from: {type: number, minimum: 0, maximum: 1, default: 0.4}
      like: {type: string}
    additionalProperties: false
  Feedback:
    description: Pseudo-relevance feedback (Wang 2013, section 3.3.1).
    type: object
    properties:
      threshold: {type: number}
      examples: {type: integer, minimum: 1, default: 3}
    additionalProperties: false
  Expansion:
    description: Feedback that searches again, with the query averaged with its best hits.
    type: object
    properties:
      examples: {type: integer, minimum: 1, default: 10}
      temperature: {type: number, exclusiveMinimum: 0, default: 0.25}
      query_weight: {type: number, exclusiveMinimum: 0, default: 0.3}
    additionalProperties: false
  Adapt:
    type: object
    properties:
      distance:
        enum: [cosine, kl, log_inner, penalty, symmetric_kl]
        default: cosine
      storage:
        enum: [float32, int8, sparse]
        default: int8
      keep: {type: integer, minimum: 1, default: 32}
      floor: {type: number, minimum: 1.0e-30, exclusiveMaximum: 1, default: 0.0001}
      inline: {type: boolean, default: false}
      train_on: {type: string, default: archive}
      trained:
        anyOf:
        - {type: string}
        - {type: 'null'}
        default: null
      train_minutes: {type: number, exclusiveMinimum: 0, default: 15.0}
      seed: {type: integer, minimum: 0, default: 0}
      input: {type: string}
      dimensions: {type: integer, minimum: 1, default: 192}
      cuts: {type: integer, minimum: 0, default: 600}
      context: {type: integer, minimum: 0, maximum: 20, default: 0}
      shrinkage: {type: number, exclusiveMinimum: 0, maximum: 1, default: 0.3}
      whitening: {type: number, minimum: 0, maximum: 0.5, default: 0.25}
      mean_seconds: {type: number, minimum: 0, default: 4.0}
      skip_silence: {type: boolean, default: false}
      type: {const: adapt}
    additionalProperties: false
  Asm:
    type: object
    properties:
      distance:
        enum: [cosine, kl, log_inner, penalty, symmetric_kl]
        default: log_inner
      storage:
        enum: [float32, int8, sparse]
        default: sparse
      keep: {type: integer, minimum: 1, default: 8}
      floor: {type: number, minimum: 1.0e-30, exclusiveMaximum: 1, default: 1.0e-06}
      inline: {type: boolean, default: false}
      train_on: {type: string, default: train}
      trained:
        anyOf:
        - {type: string}
        - {type: 'null'}
        default: null
      train_minutes: {type: number, exclusiveMinimum: 0, default: 120.0}
      seed: {type: integer, minimum: 0, default: 0}
      input: {type: string, default: mfcc}
      units: {type: integer, minimum: 1, default: 256}
      states: {type: integer, minimum: 1, default: 3}
      gaussians: {type: integer, minimum: 1, default: 16}
      iterations: {type: integer, minimum: 1, default: 12}
      temperature: {type: number, exclusiveMinimum: 0, default: 1.5}
      type: {const: asm}
    additionalProperties: false
  Gmm:
    type: object
    properties:
      distance:
        enum: [cosine, kl, log_inner, penalty, symmetric_kl]
        default: log_inner
      storage:
        enum: [float32, int8, sparse]
        default: sparse
      keep: {type: integer, minimum: 1, default: 16}
      floor: {type: number, minimum: 1.0e-30, exclusiveMaximum: 1, default: 0.0001}
      inline: {type: boolean, default: false}
      train_on: {type: string, default: train}
      trained:
        anyOf:
        - {type: string}
        - {type: 'null'}
        default: null
      train_minutes: {type: number, exclusiveMinimum: 0, default: 120.0}
      seed: {type: integer, minimum: 0, default: 0}
      input: {type: string, default: mfcc}
      components: {type: integer, minimum: 1, default: 1024}
      temperature: {type: number, exclusiveMinimum: 0, default: 2.0}
      type: {const: gmm}
    additionalProperties: false
  Hubness:
    description: A frame's mean cosine with its nearest hundredth of a cohort, less the usual frame's.
    type: object
    properties:
      distance:
        enum: [cosine, kl, log_inner, penalty, symmetric_kl]
        default: penalty
      storage:
        enum: [float32, int8, sparse]
        default: float32
      keep: {type: integer, minimum: 1, default: 32}
      floor: {type: number, minimum: 1.0e-30, exclusiveMaximum: 1, default: 0.0001}
      inline: {type: boolean, default: false}
      train_on: {type: string, default: archive}
      trained:
        anyOf:
        - {type: string}
        - {type: 'null'}
        default: null
      train_minutes: {type: number, exclusiveMinimum: 0, default: 15.0}
      seed: {type: integer, minimum: 0, default: 0}
      input: {type: string}
      cohort: {type: integer, minimum: 1, default: 2000}
      type: {const: hubness}
    additionalProperties: false
  Imported:
    type: object
    properties:
      distance:
        enum: [cosine, kl, log_inner, penalty, symmetric_kl]
        default: log_inner
      storage:
        enum: [float32, int8, sparse]
        default: float32
      keep: {type: integer, minimum: 1, default: 32}
      floor: {type: number, minimum: 1.0e-30, exclusiveMaximum: 1, default: 0.0001}
      inline: {type: boolean, default: false}
      train_on: {type: string, default: train}
      trained:
        anyOf:
        - {type: string}
        - {type: 'null'}
        default: null
      train_minutes: {type: number, exclusiveMinimum: 0, default: 120.0}
      seed: {type: integer, minimum: 0, default: 0}
      path: {type: string}
      rate: {type: number, exclusiveMinimum: 0, default: 100.0}
      type: {const: imported}
    additionalProperties: false
  Integration:
    type: object
    properties:
      distance:
        enum: [cosine, kl, log_inner, penalty, symmetric_kl]
        default: symmetric_kl
      storage:
        enum: [float32, int8, sparse]
        default: float32
      keep: {type: integer, minimum: 1, default: 32}
      floor: {type: number, minimum: 1.0e-30, exclusiveMaximum: 1, default: 1.0e-06}
      inline: {type: boolean, default: false}
      train_on: {type: string, default: train}
      trained:
        anyOf:
        - {type: string}
        - {type: 'null'}
        default: null
      train_minutes: {type: number, exclusiveMinimum: 0, default: 120.0}
      seed: {type: integer, minimum: 0, default: 0}
      input: {type: string, default: svm}
      tree:
        anyOf:
        - {type: string}
        - {type: 'null'}
        default: null
      redistribution:
        enum: [equiprobable, priors, random]
        default: priors
      temperature: {type: number, exclusiveMinimum: 0, default: 2.3}
      type: {const: integration}
    additionalProperties: false
  Mfcc:
    type: object
    properties:
      distance:
        enum: [cosine, kl, log_inner, penalty, symmetric_kl]
        default: cosine
      storage:
        enum: [float32, int8, sparse]
        default: float32
      keep: {type: integer, minimum: 1, default: 32}
      floor: {type: number, minimum: 1.0e-30, exclusiveMaximum: 1, default: 0.0001}
      inline: {type: boolean, default: false}
      train_on: {type: string, default: train}
      trained:
        anyOf:
        - {type: string}
        - {type: 'null'}
        default: null
      train_minutes: {type: number, exclusiveMinimum: 0, default: 30.0}
      seed: {type: integer, minimum: 0, default: 0}
      sample_rate: {type: integer, minimum: 4000, maximum: 48000, multipleOf: 100, default: 8000}
      frame_ms: {type: number, minimum: 10, maximum: 100, default: 25.0}
      deltas: {type: integer, minimum: 0, maximum: 3, default: 2}
      normalise:
        enum: [archive, none, utterance]
        default: archive
      type: {const: mfcc}
    additionalProperties: false
  Mlp:
    type: object
    properties:
      distance:
        enum: [cosine, kl, log_inner, penalty, symmetric_kl]
        default: symmetric_kl
      storage:
        enum: [float32, int8, sparse]
        default: float32
      keep: {type: integer, minimum: 1, default: 32}
      floor: {type: number, minimum: 1.0e-30, exclusiveMaximum: 1, default: 1.0e-06}
      inline: {type: boolean, default: false}
      train_on: {type: string, default: train}
      trained:
        anyOf:
        - {type: string}
        - {type: 'null'}
        default: null
      train_minutes: {type: number, exclusiveMinimum: 0, default: 600.0}
      seed: {type: integer, minimum: 0, default: 0}
      input: {type: string, default: mfcc-13}
      tree:
        anyOf:
        - {type: string}
        - {type: 'null'}
        default: null
      phone_map:
        anyOf:
        - {type: string}
        - {type: 'null'}
        default: null
      lifter: {type: number, minimum: 0, default: 0.6}
      units: {type: integer, minimum: 1, default: 1000}
      epochs: {type: integer, minimum: 1, default: 12}
      jitter: {type: number, minimum: 0, default: 0.3}
      temperature: {type: number, exclusiveMinimum: 0, default: 1.2}
      type: {const: mlp}
    additionalProperties: false
  Neural:
    type: object
    properties:
      distance:
        enum: [cosine, kl, log_inner, penalty, symmetric_kl]
        default: cosine
      storage:
        enum: [float32, int8, sparse]
        default: float32
      keep: {type: integer, minimum: 1, default: 32}
      floor: {type: number, minimum: 1.0e-30, exclusiveMaximum: 1, default: 0.0001}
      inline: {type: boolean, default: true}
      train_on: {type: string, default: train}
      trained:
        anyOf:
        - {type: string}
        - {type: 'null'}
        default: null
      train_minutes: {type: number, exclusiveMinimum: 0, default: 120.0}
      seed: {type: integer, minimum: 0, default: 0}
      model: {type: string}
      layers:
        type: array
        items: {type: integer, minimum: 1}
        minItems: 1
      window_seconds: {type: number, minimum: 1, maximum: 30, default: 6.0}
      overlap_seconds: {type: number, minimum: 0, default: 1.0}
      padding_seconds: {type: number, minimum: 0, maximum: 1, default: 0.2}
      silent_tail: {type: boolean, default: false}
      precision:
        enum: [auto, bfloat16, float32]
        default: auto
      type: {const: neural}
    additionalProperties: false
  Phnrec:
    type: object
    properties:
      distance:
        enum: [cosine, kl, log_inner, penalty, symmetric_kl]
        default: log_inner
      storage:
        enum: [float32, int8, sparse]
        default: float32
      keep: {type: integer, minimum: 1, default: 32}
      floor: {type: number, minimum: 1.0e-30, exclusiveMaximum: 1, default: 0.0001}
      inline: {type: boolean, default: false}
      train_on: {type: string, default: train}
      trained:
        anyOf:
        - {type: string}
        - {type: 'null'}
        default: null
      train_minutes: {type: number, exclusiveMinimum: 0, default: 30.0}
      seed: {type: integer, minimum: 0, default: 0}
      model: {type: string}
      normalise:
        enum: [archive, utterance]
        default: archive
      temperature: {type: number, exclusiveMinimum: 0, default: 1.0}
      type: {const: phnrec}
    additionalProperties: false
  Student:
    type: object
    properties:
      distance:
        enum: [cosine, kl, log_inner, penalty, symmetric_kl]
        default: cosine
      storage:
        enum: [float32, int8, sparse]
        default: float32
      keep: {type: integer, minimum: 1, default: 32}
      floor: {type: number, minimum: 1.0e-30, exclusiveMaximum: 1, default: 0.0001}
      inline: {type: boolean, default: true}
      train_on: {type: string, default: train}
      trained:
        anyOf:
        - {type: string}
        - {type: 'null'}
        default: null
      train_minutes: {type: number, exclusiveMinimum: 0, default: 120.0}
      seed: {type: integer, minimum: 0, default: 0}
      level_seconds: {type: number, minimum: 0, maximum: 30, default: 0.0}
      type: {const: student}
    additionalProperties: false
  Svm:
    description: 'Its stream is for `type: integration`. For a tree of K classifiers and K + 1 classes, a frame

      holds the K outputs, then two things that never change: the classes'' priors, and the tree''s

      fingerprint. With those, integration needs no training speech and cannot use the wrong tree.'
    type: object
    properties:
      distance:
        enum: [cosine, kl, log_inner, penalty, symmetric_kl]
        default: cosine
      storage:
        enum: [float32]
        default: float32
      keep: {type: integer, minimum: 1, default: 32}
      floor: {type: number, minimum: 1.0e-30, exclusiveMaximum: 1, default: 1.0e-06}
      inline: {type: boolean, default: false}
      train_on: {type: string, default: train}
      trained:
        anyOf:
        - {type: string}
        - {type: 'null'}
        default: null
      train_minutes: {type: number, exclusiveMinimum: 0, default: 600.0}
      seed: {type: integer, minimum: 0, default: 0}
      input: {type: string, default: mfcc-13}
      tree:
        anyOf:
        - {type: string}
        - {type: 'null'}
        default: null
      phone_map:
        anyOf:
        - {type: string}
        - {type: 'null'}
        default: null
      lifter: {type: number, minimum: 0, default: 0.6}
      frames: {type: integer, minimum: 1, default: 32000}
      block_frames: {type: integer, minimum: 60, maximum: 12000, default: 8000}
      costs:
        type: array
        items: {type: number, exclusiveMinimum: 0}
        minItems: 1
        default: [3.0, 8.0, 20.0]
      gammas:
        type: array
        items: {type: number, exclusiveMinimum: 0}
        minItems: 1
        default: [0.75, 1.25, 2.0]
      type: {const: svm}
    additionalProperties: false
  Tandem:
    type: object
    properties:
      distance:
        enum: [cosine, kl, log_inner, penalty, symmetric_kl]
        default: log_inner
      storage:
        enum: [float32, int8, sparse]
        default: sparse
      keep: {type: integer, minimum: 1, default: 8}
      floor: {type: number, minimum: 1.0e-30, exclusiveMaximum: 1, default: 0.0001}
      inline: {type: boolean, default: false}
      train_on: {type: string, default: train}
      trained:
        anyOf:
        - {type: string}
        - {type: 'null'}
        default: null
      train_minutes: {type: number, exclusiveMinimum: 0, default: 120.0}
      seed: {type: integer, minimum: 0, default: 0}
      input: {type: string}
      dimensions: {type: integer, minimum: 1, default: 39}
      normalise:
        enum: [archive, none, utterance]
        default: archive
      components: {type: integer, minimum: 1, default: 256}
      temperature: {type: number, exclusiveMinimum: 0, default: 2.0}
      type: {const: tandem}
    additionalProperties: false
  Vtln:
    type: object
    properties:
      distance:
        enum: [cosine, kl, log_inner, penalty, symmetric_kl]
        default: cosine
      storage:
        enum: [float32, int8, sparse]
        default: float32
      keep: {type: integer, minimum: 1, default: 32}
      floor: {type: number, minimum: 1.0e-30, exclusiveMaximum: 1, default: 0.0001}
      inline: {type: boolean, default: false}
      train_on: {type: string, default: train}
      trained:
        anyOf:
        - {type: string}
        - {type: 'null'}
        default: null
      train_minutes: {type: number, exclusiveMinimum: 0, default: 30.0}
      seed: {type: integer, minimum: 0, default: 0}
      sample_rate: {type: integer, minimum: 4000, maximum: 48000, multipleOf: 100, default: 8000}
      frame_ms: {type: number, minimum: 10, maximum: 100, default: 25.0}
      deltas: {type: integer, minimum: 0, maximum: 3, default: 2}
      normalise:
        enum: [archive, none, utterance]
        default: archive
      type: {const: vtln}
    additionalProperties: false
  Recordings:
    description: A folder of audio, with no queries and no labels.
    type: object
    properties:
      layout:
        enum: [recordings]
      root:
        anyOf:
        - {type: string}
        - {type: 'null'}
        default: null
      channel:
        anyOf:
        - {type: integer, minimum: 1}
        - {type: 'null'}
        default: null
    additionalProperties: false
  Folder:
    description: Paths are relative to the split's folder. Those left out are found by their usual names.
    type: object
    properties:
      layout:
        enum: [folder]
      root:
        anyOf:
        - {type: string}
        - {type: 'null'}
        default: null
      audio:
        anyOf:
        - {type: string}
        - {type: 'null'}
        default: null
      queries:
        anyOf:
        - {type: string}
        - {type: 'null'}
        default: null
      words:
        anyOf:
        - {type: string}
        - {type: 'null'}
        default: null
      phones:
        anyOf:
        - {type: string}
        - {type: 'null'}
        default: null
      speakers:
        anyOf:
        - {type: string}
        - {type: 'null'}
        default: null
      word_tier:
        anyOf:
        - {type: string}
        - {type: 'null'}
        default: null
      phone_tier:
        anyOf:
        - {type: string}
        - {type: 'null'}
        default: null
      speaker_pattern:
        anyOf:
        - {type: string}
        - {type: 'null'}
        default: null
      merge_examples: {type: boolean, default: false}
      channel:
        anyOf:
        - {type: integer, minimum: 1}
        - {type: 'null'}
        default: null
    additionalProperties: false
  Mediaeval:
    type: object
    properties:
      layout:
        enum: [mediaeval]
      root:
        anyOf:
        - {type: string}
        - {type: 'null'}
        default: null
      splits:
        type: object
        additionalProperties: {$ref: '#/$defs/Places'}
        default: {}
    additionalProperties: false
  Places:
    description: Where a split's parts are, relative to the root. Those left out are searched for.
    type: object
    properties:
      ecf:
        anyOf:
        - {type: string}
        - {type: 'null'}
        default: null
      terms:
        anyOf:
        - {type: string}
        - {type: 'null'}
        default: null
      rttm:
        anyOf:
        - {type: string}
        - {type: 'null'}
        default: null
      audio:
        anyOf:
        - {type: string}
        - {type: 'null'}
        default: null
      queries:
        anyOf:
        - {type: string}
        - {type: 'null'}
        default: null
    additionalProperties: false
  Sws2013:
    type: object
    properties:
      layout:
        enum: [sws2013]
      root:
        anyOf:
        - {type: string}
        - {type: 'null'}
        default: null
      all_examples: {type: boolean, default: false}
    additionalProperties: false
  Quesst14:
    type: object
    properties:
      layout:
        enum: [quesst14]
      root:
        anyOf:
        - {type: string}
        - {type: 'null'}
        default: null
      languages:
        type: array
        items: {type: string}
        default: []
    additionalProperties: false
  Timit:
    type: object
    properties:
      layout:
        enum: [timit]
      root:
        anyOf:
        - {type: string}
        - {type: 'null'}
        default: null
      terms:
        type: array
        items: {type: string}
        default: []
      seed: {type: integer, minimum: 0, default: 0}
    additionalProperties: false
