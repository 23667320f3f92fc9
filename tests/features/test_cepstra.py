import kaldi_native_fbank as knf
import numpy as np
import pytest

from qbe_py.features.cepstra import cepstra, with_deltas
from qbe_py.features.mel import mel_bank
from qbe_py.features.spectrum import speech_spectra


def kaldi_options(rate, frame_ms=25):
    options = knf.MfccOptions()
    options.frame_opts.samp_freq = rate
    options.frame_opts.frame_length_ms = frame_ms
    options.frame_opts.dither = 0
    options.frame_opts.snip_edges = False
    options.frame_opts.window_type = "hamming"
    options.mel_opts.num_bins = 23
    options.mel_opts.low_freq = 64
    options.mel_opts.high_freq = 0.475 * rate
    options.use_energy = False
    options.cepstral_lifter = 0
    return options


@pytest.mark.parametrize(
    ("rate", "frame_ms", "length"), [(8000, 25, 4039), (8000, 20, 4040), (16000, 25, 5000)]
)
def test_cepstra_match_kaldi(rate, frame_ms, length):
    samples = np.random.default_rng(0).normal(0.05, 0.1, length).astype(np.float32)
    kaldi = knf.OnlineMfcc(kaldi_options(rate, frame_ms))
    kaldi.accept_waveform(rate, (samples * 32768).tolist())
    kaldi.input_finished()
    expected = np.array([kaldi.get_frame(t) for t in range(kaldi.num_frames_ready)])
    expected[:, 0] *= np.sqrt(2)  # Kaldi's DCT is orthonormal, HTK's is not.
    ours = cepstra(speech_spectra(samples, rate, frame_ms), rate)
    assert ours.dtype == np.float32
    np.testing.assert_allclose(ours, expected, atol=2e-3)


@pytest.mark.parametrize("warp", [0.8, 0.94, 1, 1.2])
def test_warped_banks_match_kaldi(warp):
    options = kaldi_options(8000)
    options.mel_opts.vtln_low = 164
    options.mel_opts.vtln_high = 3325
    expected = knf.MelBanks(options.mel_opts, options.frame_opts, warp).get_matrix()
    np.testing.assert_allclose(mel_bank(23, 129, 8000, 64, 3800, warp).T, expected, atol=1e-4)


def test_deltas_are_slopes():
    time = np.arange(20, dtype=np.float32)[:, None]
    features = with_deltas(time**2, 2)
    np.testing.assert_allclose(features[4:-4], np.hstack([time**2, 2 * time, 0 * time + 2])[4:-4])
