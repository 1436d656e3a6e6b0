"""Hugging Face's Trainer, with its own loop and checkpoints."""

from timed import Model, loader, options, watch
from transformers import Trainer, TrainerCallback, TrainingArguments


class Stopper(TrainerCallback):
    def on_step_end(self, args, state, control, **_):
        control.should_training_stop = watch.step()


class TimedTrainer(Trainer):
    def get_train_dataloader(self):
        return loader()

    def _save_checkpoint(self, *arguments, **keywords):
        with watch.timing("checkpoint"):
            super()._save_checkpoint(*arguments, **keywords)


settings = TrainingArguments(
    str(options.folder),
    save_steps=options.save_every,
    save_total_limit=1,
    use_cpu=True,
    disable_tqdm=True,
    report_to=[],
)
TimedTrainer(Model(), settings, callbacks=[Stopper()]).train()
watch.write()
