import pytest
import warpwright
from hypothesis import HealthCheck, settings

settings.register_profile(
    "seeded",
    derandomize=True,
    database=None,
    deadline=None,
    max_examples=25,
    suppress_health_check=list(HealthCheck),
)
settings.register_profile("long", settings.get_profile("seeded"), max_examples=400)
settings.load_profile("seeded")


@pytest.fixture(scope="session")
def gpu():
    try:
        warpwright.device_name("cuda")
    except RuntimeError as error:
        pytest.skip(str(error))
    return "cuda"


@pytest.fixture(scope="session", params=["cpu", "cuda"])
def device(request):
    return "cpu" if request.param == "cpu" else request.getfixturevalue("gpu")


@pytest.fixture(scope="module", params=["numpy", "torch", "cupy"])
def convert(request, device):
    """Turns an array of NumPy into one of each library, on `device`."""
    if request.param == "cupy" and device == "cpu":
        pytest.skip("CuPy has no arrays on the CPU")
    library = pytest.importorskip(request.param)
    return (
        (lambda array: library.as_tensor(array, device=device))
        if request.param == "torch"
        else library.asarray
    )
