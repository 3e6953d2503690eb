import pytest
import torch


@pytest.fixture(autouse=True)
def one_thread():
    """As the commands train. On a busy machine, torch's threads spend their time waiting."""
    torch.set_num_threads(1)
