import numpy as np
import pytest

import dyadscope

RATE = 16_000


@pytest.fixture(scope="session")
def twins(example):
    return example.with_name("twins.txt")


@pytest.fixture
def emotion(write):
    return lambda content, name="sample.txt", **options: dyadscope.emotion(write(content, name), **options)


@pytest.fixture(scope="session")
def hum():
    """A buzzing tone, as 16-bit samples."""

    def make(hertz, seconds, seed=0):
        time = np.arange(int(seconds * RATE)) / RATE
        wave = sum(np.sin(2 * np.pi * hertz * k * time) / k for k in (1, 2, 3)) * (1.2 + np.sin(20 * time))
        return (3000 * wave + np.random.default_rng(seed).normal(0, 60, len(time))).astype(np.int16)

    return make


@pytest.fixture
def wav(tmp_path):
    from scipy.io import wavfile

    def write_wav(name, samples):
        wavfile.write(tmp_path / name, RATE, samples)
        return tmp_path / name

    return write_wav
