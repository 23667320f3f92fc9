# What the benchmarks add to the top-level config.yaml.

tokenizers:
  # Stored, since several of the tokenizers below stand on them.
  whisper: {inline: false}
  student: {inline: false}

  # Dense float32, to measure what sparsity and quantisation cost.
  gmm-dense: {type: gmm, input: vtln, storage: float32}
  asm-dense: {type: asm, input: vtln, storage: float32}
  cz-gmm-dense: {type: tandem, input: cz, storage: float32}
  hu-gmm-dense: {type: tandem, input: hu, storage: float32}
  ru-gmm-dense: {type: tandem, input: ru, storage: float32}
  whisper-dense: {type: adapt, input: whisper, dimensions: 128, storage: float32}

  # The ablation of `neural`.
  pca: {type: adapt, input: whisper, dimensions: 128, cuts: 0}
  pca-hubs: {type: hubness, input: pca}
  uncentred: {type: adapt, input: whisper, dimensions: 128, mean_seconds: 0}
  uncentred-hubs: {type: hubness, input: uncentred}
  bare-whisper:
    {type: neural, model: openai/whisper-small, layers: [8, 10], padding_seconds: 0, inline: false}
  unpadded: {type: adapt, input: bare-whisper, dimensions: 128}
  unpadded-hubs: {type: hubness, input: unpadded}

  # The SUPERB recipe takes this and bare-whisper.
  wav2vec2:
    type: neural
    model: facebook/wav2vec2-base-960h
    layers: [4, 6]
    padding_seconds: 0
    window_seconds: 20
    inline: false
  wav2vec2-adapted: {type: adapt, input: wav2vec2, dimensions: 128}

systems:
  slope-8: {like: matrix-8, dtw: slope}
  matrix-8-dense:
    like: matrix-8
    streams: [gmm-dense, asm-dense, cz, hu, ru, cz-gmm-dense, hu-gmm-dense, ru-gmm-dense]
    prune: 0
  slope-8-dense: {like: matrix-8-dense, dtw: slope}
  neural-dense: {like: neural, streams: [whisper-dense, whisper-hubs]}

  no-cuts: {like: neural, streams: [pca, pca-hubs]}
  no-running-mean: {like: neural, streams: [uncentred, uncentred-hubs]}
  no-padding: {like: neural, streams: [unpadded, unpadded-hubs]}
  no-hubs: {like: neural, streams: [whisper-adapted], weights: []}
  no-expansion: {like: neural, expansion: null}
  no-crop: {like: neural, crop: 0}
  with-wav2vec2: {like: neural, streams: [whisper-adapted, whisper-hubs, wav2vec2-adapted], weights: [1, 0.6, 1]}
  no-trim: {like: neural, trim: false}
  light-no-adapt: {like: light, streams: [student], weights: []}
  light-no-hubs: {like: light, streams: [student-adapted], weights: []}
  light-no-expansion: {like: light, expansion: null}

experiments:
  # Where the demo stands in, Brno's recognisers are missing too.
  demo:
    overrides:
      matrix-8: {streams: [gmm, asm]}
      matrix-8-dense: {streams: [gmm-dense, asm-dense]}
