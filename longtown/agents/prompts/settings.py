"""The config's `[prompts]` table."""

from pathlib import Path
from typing import Annotated, Any

from pydantic import Field, field_validator, model_validator

from longtown.agents.prompts.template import PLACEHOLDERS, Template, default_text
from longtown.errors import did_you_mean
from longtown.files.settings import Settings
from longtown.files.text import read_text
from longtown.world.text import clean_text

MAX_TEMPLATE_CHARACTERS = 200_000
Budget = Annotated[int, Field(ge=0, le=100_000)]


class PromptSettings(Settings):
    news_tokens: Budget = Field(500, description="For what happened since the agent last looked.")
    speech_tokens: Budget = Field(4000, description="For the speech among that, on top of it.")
    exchange_tokens: Budget = Field(350, description="For earlier talk with those present.")
    dealing_tokens: Budget = Field(800, description="For promises, debts and wrongs with them.")
    recall_tokens: Budget = Field(200, description="For earlier episodes.")
    reflection_tokens: Budget = Field(200, description="For its latest reflections.")
    bond_tokens: Budget = Field(120, description="For what it makes of others.")
    evening_tokens: Budget = Field(900, description="For the day's episodes, when it reflects.")
    folder: str | None = Field(
        None, description="Template files that replace the built-in ones of the same name."
    )
    templates: dict[str, str] = Field(
        default_factory=dict, description="The same as text, by name, such as system."
    )

    def template(self, name: str) -> Template:
        return Template(name, self.templates.get(name) or default_text(name))

    @model_validator(mode="before")
    @classmethod
    def _read_folder(cls, data: Any) -> Any:
        """A run keeps the files' text, so that it resumes and replays without them."""
        if not isinstance(data, dict) or not isinstance(data.get("folder"), str):
            return data
        folder, inline = Path(data["folder"]).expanduser(), data.get("templates", {})
        files = sorted(folder.iterdir()) if folder.is_dir() else []
        texts = {
            file.stem.casefold(): read_text(file, MAX_TEMPLATE_CHARACTERS)
            for file in files
            if file.suffix.casefold() in (".md", ".txt")
            and not file.name.casefold().startswith((".", "readme"))
        }
        if not texts:
            raise ValueError(f"the folder {folder} holds no templates, such as system.md")
        return data | {
            "folder": None,
            "templates": texts | inline if type(inline) is dict else inline,
        }

    @field_validator("templates")
    @classmethod
    def _can_be_filled(cls, templates: dict[str, str]) -> dict[str, str]:
        for name, text in templates.items():
            if name not in PLACEHOLDERS:
                hint = did_you_mean(name, PLACEHOLDERS) or f" There are: {', '.join(PLACEHOLDERS)}."
                raise ValueError(f"there is no template called '{name[:40]}'.{hint}")
            if not text.strip() or len(text) > MAX_TEMPLATE_CHARACTERS:
                raise ValueError(f"{name} must have 1 to {MAX_TEMPLATE_CHARACTERS:,} characters")
            Template(name, text)
        return {name: clean_text(text) for name, text in templates.items()}
