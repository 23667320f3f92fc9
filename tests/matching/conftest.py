import pytest

from qbe_py.matching import kernel


@pytest.fixture(params=kernel.targets(), autouse=True, scope="module")
def target(request):
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("QBE_TARGET", request.param)
        yield
