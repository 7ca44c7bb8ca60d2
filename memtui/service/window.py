"""How the model's context window is spent."""

from dataclasses import dataclass

from memtui.memory.conversations import Conversation, ReflectionStatus
from memtui.memory.inventory import Inventory


@dataclass(frozen=True)
class Share:
    name: str
    tokens: int | None
    """None if it is not known."""
    exact: bool = False
    note: str = ""


@dataclass(frozen=True)
class Window:
    shares: tuple[Share, ...]
    conversation: Conversation | None
    reflecting: ReflectionStatus | None

    @property
    def used(self) -> int:
        """The provider's own figure if there is one; otherwise the sum of what is known, a lower bound."""
        reported = self.conversation and self.conversation.reported_tokens
        return reported or sum(share.tokens or 0 for share in self.shares)


def context_window(inventory: Inventory) -> Window:
    tokenizer = inventory.tokenizer
    repo = inventory.snapshot.repo
    # Today's conversation says nothing about the past, or about another branch.
    is_live = not repo.side_branch and inventory.snapshot.commit == repo.head()
    conversation = inventory.layout.conversation(inventory.prompt) if is_live else None
    system = messages = tools = None
    memory = inventory.context_tokens
    skills = tokenizer.count(inventory.layout.skills_prompt(inventory.snapshot))
    if conversation:
        if conversation.system_prompt is not None:
            system = tokenizer.count(conversation.system_prompt)
        if conversation.messages is not None:
            messages = sum(map(tokenizer.count, conversation.messages))
        if conversation.stale_advice and conversation.memory is not None:
            memory = tokenizer.count(conversation.memory)
        if conversation.reported_tokens and system is not None and messages is not None:
            remainder = conversation.reported_tokens - system - memory - skills - messages
            tools = remainder if remainder > 0 else None
    shares = (
        Share("System prompt", system, tokenizer.exact),
        Share("Memory", memory, tokenizer.exact, "as last compiled" if memory != inventory.context_tokens else ""),
        Share("Skills", skills, tokenizer.exact, "those in this memory"),
        Share("Tools", tools, note="the rest, with other skills" if tools else ""),
        Share("Messages", messages),
    )
    return Window(shares, conversation, inventory.layout.reflection_status())
