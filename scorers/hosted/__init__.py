"""`openai:`: a model behind the OpenAI API, or a server that speaks it."""

from .model import HostedModel

__all__ = ["HostedModel"]
