"""Fine-tunes all weights of a model with transformers' Trainer, as its guides do.

It prints a line of JSON after each epoch: the test figure, and the seconds from the process's start
that a run which ended there would have taken.
"""

import argparse
import csv
import json
import pathlib
import time

STARTED = time.monotonic()


def text_task(model, files):
    import transformers

    tokenizer = transformers.AutoTokenizer.from_pretrained(model)
    parts = [list(csv.reader(file.open(newline="")))[1:] for file in files]
    labels = sorted({label for _, label in parts[0]})
    rows = [[{**tokenizer(text, truncation=True), "label": labels.index(label)}
             for text, label in part] for part in parts]
    return (transformers.AutoModelForSequenceClassification, labels, rows,
            transformers.DataCollatorWithPadding(tokenizer))


def sentences_of(file):
    sentences = [[]]
    for line in file.read_text().split("\n"):
        if line.strip():
            sentences[-1].append(line.rsplit("\t", 1))
        else:
            sentences.append([])
    return [list(zip(*sentence)) for sentence in sentences if sentence]


def tagging_task(model, files):
    import transformers

    tokenizer = transformers.AutoTokenizer.from_pretrained(model)
    parts = [sentences_of(file) for file in files]
    labels = sorted({tag for part in parts for _, tags in part for tag in tags})

    def row(words, tags):
        """A word's tag goes to its first token."""
        tokens = tokenizer(list(words), is_split_into_words=True, truncation=True)
        owners = tokens.word_ids()
        return {**tokens, "labels": [-100 if word in (None, before) else labels.index(tags[word])
                                     for before, word in zip([None, *owners], owners)]}

    return (transformers.AutoModelForTokenClassification, labels,
            [[row(*sentence) for sentence in part] for part in parts],
            transformers.DataCollatorForTokenClassification(tokenizer))


def image_task(model, folders):
    import torch
    import transformers
    from torchvision import datasets, transforms

    common = [transforms.ToTensor(),
              transforms.Normalize([0.485, 0.456, 0.406], [0.229, 0.224, 0.225])]
    views = ([transforms.RandomResizedCrop(224), transforms.RandomHorizontalFlip()],
             [transforms.Resize(256), transforms.CenterCrop(224)])
    parts = [datasets.ImageFolder(folder, transforms.Compose(view + common))
             for folder, view in zip(folders, views)]

    def collate(rows):
        images, labels = zip(*rows)
        return {"pixel_values": torch.stack(images), "labels": torch.tensor(labels)}

    return transformers.AutoModelForImageClassification, parts[0].classes, parts, collate


def entities(tags):
    found = []
    for place, tag in enumerate(tags):
        if tag.startswith("I-") and found and found[-1][1:] == (place, tag[2:]):
            found[-1] = (found[-1][0], place + 1, tag[2:])
        elif tag != "O":
            found.append((place, place + 1, tag[2:]))
    return set(found)


def figure_of(scores, truth, labels):
    """Accuracy, or for tags the F1 over whole entities."""
    answers = scores.argmax(-1)
    if truth.ndim == 1:
        return float((answers == truth).mean())
    found, true = (entities([tag for row, kept in zip(rows, truth >= 0)
                             for tag in [*(labels[each] for each in row[kept]), "O"]])
                   for rows in (answers, truth))
    return 2 * len(found & true) / (len(found) + len(true))


def main():
    tasks = {"text": text_task, "tags": tagging_task, "images": image_task}
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("task", choices=tasks)
    parser.add_argument("model")
    parser.add_argument("data", type=pathlib.Path, nargs=2, help="for training and for the test")
    parser.add_argument("--epochs", type=int, default=3)
    parser.add_argument("--rate", type=float, default=1e-4)
    parser.add_argument("--steps", type=int, help="time only so many, and scale that to an epoch")
    parser.add_argument("--cpu-time", action="store_true", help="count CPU seconds")
    arguments = parser.parse_args()
    clock = time.process_time if arguments.cpu_time else lambda: time.monotonic() - STARTED
    import transformers

    transformers.set_seed(0)
    kind, labels, (train, test), collate = tasks[arguments.task](arguments.model, arguments.data)

    class Watch(transformers.TrainerCallback):
        start = testing = 0.0

        def on_step_end(self, args, state, control, **unused):
            if state.global_step == 1:
                self.start = clock()
            elif state.global_step - 1 == arguments.steps:
                step = (clock() - self.start) / arguments.steps
                print(json.dumps({"epoch_seconds": step * state.max_steps / arguments.epochs}))
                raise SystemExit

        def on_epoch_end(self, args, state, control, **unused):
            before = clock()
            tested = trainer.predict(test)
            print(json.dumps({"figure": figure_of(tested.predictions, tested.label_ids, labels),
                              "seconds": clock() - self.testing}), flush=True)
            self.testing += clock() - before

    trainer = transformers.Trainer(
        kind.from_pretrained(arguments.model, num_labels=len(labels), ignore_mismatched_sizes=True),
        transformers.TrainingArguments(
            learning_rate=arguments.rate, num_train_epochs=arguments.epochs, weight_decay=0.01,
            per_device_train_batch_size=32, per_device_eval_batch_size=32, use_cpu=True,
            save_strategy="no", logging_strategy="no", report_to="none", disable_tqdm=True),
        collate, train, callbacks=[Watch])
    trainer.remove_callback(transformers.PrinterCallback)
    trainer.train()


if __name__ == "__main__":
    main()
