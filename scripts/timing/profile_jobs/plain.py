"""A loop written by hand. Under torchrun it is DDP over Gloo."""

import os

import torch
from timed import Model, loader, options, watch

is_distributed = "RANK" in os.environ
model = Model()
if is_distributed:
    torch.distributed.init_process_group("gloo")
    model = torch.nn.parallel.DistributedDataParallel(model)
optimizer = torch.optim.AdamW(model.parameters(), lr=1e-4)
for step, batch in enumerate(loader(), start=1):
    optimizer.zero_grad()
    model(**batch)["loss"].backward()
    optimizer.step()
    if step % options.save_every == 0:
        with watch.timing("checkpoint"):
            state = [model.state_dict(), optimizer.state_dict()]
            torch.save(state, options.folder / f"{os.getpid()}.pt")
    is_over = torch.tensor(float(watch.step()))
    if is_distributed:
        torch.distributed.all_reduce(is_over)
    if is_over:
        break
watch.write()
if is_distributed:
    torch.distributed.barrier()
    # Gloo's threads sometimes abort as Python exits.
    os._exit(0)
