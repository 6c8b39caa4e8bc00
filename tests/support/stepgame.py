"""Scripted models that know StepGame. Each reads the problem from the text of its prompt."""

import re

from pytest_spatial.benchmarks.stepgame.oracle import solve
from pytest_spatial.benchmarks.stepgame.problems import Story
from pytest_spatial.benchmarks.stepgame.story.relations import moved, relation_at
from pytest_spatial.benchmarks.stepgame.story.sentences import read_sentence


def story_in(prompt):
    text = prompt.rpartition("Story:\n")[2]
    story = tuple(re.findall(r"^\d+\. (.*)", text, re.M))
    return Story(story, re.search(r"Question: (.*)", text)[1], len(story))


def right_answer(prompt):
    return f"Answer: {solve(story_in(prompt)).relation}"


def wrong_answer(prompt):
    return "Answer: right" if right_answer(prompt) == "Answer: left" else "Answer: left"


def searcher(messages, role):
    """Does what each prompt of the tree search asks, and no more: it cannot see past one link."""
    task, prompt = messages[0]["content"], messages[-1]["content"]
    if task.startswith("Set up"):
        solution = solve(story_in(prompt))
        links = (f"{n}. {f.subject}-{f.reference}" for n, f in enumerate(solution.facts, 1))
        return f"Chain: {solution.source}\nTarget: {solution.target}\nUnused: {', '.join(links)}"
    chain = re.search("Chain: (.*)", prompt)[1]
    if task.startswith("The search"):
        return chain
    if role == "subject":
        story, position = story_in(prompt).story, (0, 0)
        for agent, number in re.findall(r"-> (\w+) \(sentence (\d+)\)", chain):
            position = moved(position, read_sentence(story[int(number) - 1]).about(agent).relation)
        return f"Answer: {relation_at(-position[0], -position[1])}"
    end = re.findall(r"[A-Z]\d*", chain)[-1]
    links = [link for link in re.findall(r"(\d+)\. (\w+)-(\w+)", prompt) if end in link[1:]]
    if task.startswith("List"):
        return "\n".join(f"{end} -> {b if a == end else a} (sentence {n})" for n, a, b in links)
    return "sure" if f"Target: {end}\n" in prompt else "likely" if links else "impossible"


def knowing(request):
    """For the loopback server: it answers `cot`, `tot` and `llm-asp` rightly."""
    body, prompt = request.body, request.prompt
    system = body.get("system") or body.get("systemInstruction", {}).get("parts", [{}])[0].get(
        "text"
    )
    task = system or request.turns[0]
    if task.startswith(("Set up", "List", "Judge", "The search")):
        return searcher([{"content": task}, {"content": prompt}], "linker")
    if "Story:" in prompt:
        return right_answer(prompt)
    fact = read_sentence(prompt.rpartition("Sentence: ")[2])
    return f'{fact.relation.replace("-", "_")}("{fact.subject}", "{fact.reference}").'
