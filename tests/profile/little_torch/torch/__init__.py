from torch._tensor import Tensor  # noqa: F401
from torch.nn.modules.module import Module  # noqa: F401
from torch.serialization import save  # noqa: F401
from torch.utils.data.dataloader import DataLoader  # noqa: F401
