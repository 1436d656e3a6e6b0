"""Lightning's own loop and checkpoints."""

import lightning
import torch
from lightning.pytorch.callbacks import ModelCheckpoint
from timed import Model, loader, options, watch


class Module(lightning.LightningModule):
    def __init__(self):
        super().__init__()
        self.model = Model()

    def training_step(self, batch):
        self.trainer.should_stop = watch.step()
        return self.model(**batch)["loss"]

    def configure_optimizers(self):
        return torch.optim.AdamW(self.parameters(), lr=1e-4)


class TimedCheckpoint(ModelCheckpoint):
    """It writes each checkpoint, and removes the one before."""

    def on_train_batch_end(self, *arguments, **keywords):
        with watch.timing("checkpoint"):
            super().on_train_batch_end(*arguments, **keywords)


saving = TimedCheckpoint(options.folder, every_n_train_steps=options.save_every)
trainer = lightning.Trainer(
    accelerator="cpu", max_epochs=1, callbacks=[saving], logger=False, enable_progress_bar=False
)
trainer.fit(Module(), loader())
watch.write()
