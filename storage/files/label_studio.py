"""Label Studio's formats: its JSON export in, and tasks with their labelling configuration out."""

from collections.abc import Mapping, Sequence
from typing import Any
from xml.etree import ElementTree

from ...values import DIMENSIONS, EmotionSet, Scales, Vad, counted


def is_label_studio_export(records: Sequence[Any]) -> bool:
    return bool(records) and all(
        isinstance(task, dict) and isinstance(task.get("data"), dict) and {"annotations", "predictions"} & task.keys()
        for task in records
    )


def _values(results: Sequence[Mapping[str, Any]], prefix: str = "") -> dict[str, Any]:
    """A control that nobody touched has no result, and so no value."""
    values = {}
    for result in results:
        name, value = str(result.get("from_name")).lower(), result.get("value") or {}
        if name in DIMENSIONS:
            values[prefix + name] = value.get("number", value.get("rating", next(iter(value.get("choices", [])), None)))
        elif name in ("emotion", "emotions"):
            values[prefix + "emotions"] = value.get("choices", [])
    return values


def _rating(task: Mapping[str, Any], annotation: Mapping[str, Any]) -> dict[str, Any]:
    results, prediction = annotation.get("result") or [], annotation.get("prediction") or {}
    author = annotation.get("completed_by")
    if isinstance(author, dict):
        author = author.get("email") or author.get("id")
    from_prediction = any(str(result.get("origin")).startswith("prediction") for result in results)
    return {
        "annotator": f"Label Studio user {author}" if isinstance(author, int) else author,
        "rated_at": annotation.get("updated_at") or annotation.get("created_at"),
        "seconds": annotation.get("lead_time"),
        "prelabel_shown": bool(
            prediction or annotation.get("parent_prediction") or task.get("predictions") or from_prediction
        ),
        "model_name": prediction.get("model_version"),
        **_values(results),
        **_values(prediction.get("result") or [], "shown_"),
    }


def label_studio_records(tasks: Sequence[Mapping[str, Any]], notes: list[str]) -> list[tuple[int, dict[str, Any]]]:
    """A record for each finished annotation, in the `ratings` layout, and one for each task that has none."""
    ratings = [
        [_rating(task, own) for own in task.get("annotations") or [] if not own.get("was_cancelled")] for task in tasks
    ]
    ours = dict.fromkeys(key for own in ratings for rating in own for key in rating)
    records = []
    for place, (task, own) in enumerate(zip(tasks, ratings, strict=True), 1):
        data = {
            f"source_{key}" if key in (*ours, *DIMENSIONS, "emotions") else key: value
            for key, value in task["data"].items()
        }
        if "id" not in data and "id" in task:
            data = {"id": f"task-{task['id']}", **data}
        records += [(place, data | ours | rating) for rating in own or [{}]]
    unfinished = sum(len(task.get("annotations") or []) + len(task.get("drafts") or []) for task in tasks) - sum(
        map(len, ratings)
    )
    if unfinished:
        notes.append(f"Left out {counted(unfinished, 'annotation')} that Label Studio has as cancelled or as a draft.")
    return records


def labelling_configuration(scales: Scales, emotions: EmotionSet) -> str:
    view = ElementTree.Element("View")
    ElementTree.SubElement(view, "Text", name="text", value="$text")
    for name, scale in zip(DIMENSIONS, scales, strict=True):
        low, high, step = (f"{number:.12g}" for number in (scale.low, scale.high, scale.step))
        ElementTree.SubElement(view, "Header", value=f"{name.capitalize()} ({low} to {high})")
        ElementTree.SubElement(view, "Number", name=name, toName="text", min=low, max=high, step=step)
    ElementTree.SubElement(view, "Header", value="Emotions")
    choices = ElementTree.SubElement(
        view,
        "Choices",
        name="emotions",
        toName="text",
        choice="single" if emotions.single else "multiple",
        showInline="true",
    )
    for name in emotions.names:
        ElementTree.SubElement(choices, "Choice", value=name)
    ElementTree.indent(view)
    return ElementTree.tostring(view, "unicode") + "\n"


def prediction(model: str, vad: Vad, emotions: Sequence[str]) -> dict[str, Any]:
    def result(name: str, kind: str, value: object) -> dict[str, Any]:
        return {"from_name": name, "to_name": "text", "type": kind, "value": {kind: value}}

    results = [result(name, "number", value) for name, value in zip(DIMENSIONS, vad, strict=True) if value is not None]
    if emotions:
        results.append(result("emotions", "choices", list(emotions)))
    return {"model_version": model, "result": results}
