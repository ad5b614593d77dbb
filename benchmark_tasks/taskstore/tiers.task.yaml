# N/given is what tier N adds to the workspace, and N/checks are its held-out tests.
# The rest of the workspace is the reference solution of the tiers before.

- id: create
  title: Create a task
  tier: 1
  kind: scratch
  limits: {turns: 15, seconds: 120}
  prompt:
    - |
      Start a to-do library. In `taskstore/__init__.py`, write `create_task(task_id, title, due=None)`.

      It returns a dict with the keys `id`, `title` (without surrounding whitespace), `due` (a `YYYY-MM-DD` string or
      `None`, kept as given) and `done` (`False`). A title that is blank or not a string raises `ValueError`.
    - &rules {file: rules.md}
  workspace: 1/given
  checks: [1/checks]
  solution: 1/solution
  wrong:
    - [1/solution, {edit: taskstore/__init__.py, old: "not title.strip()", new: not title}]

- id: add-remove-list
  title: Add, remove and list tasks
  tier: 2
  kind: extend
  limits: {turns: 20, seconds: 150}
  prompt:
    - |
      Add a class `TaskStore` to `taskstore/__init__.py`. Each new store is empty and independent of the others.

      - `add(title, due=None)` stores a task made by `create_task` and returns it. Ids count up from 1 and are never
        used again. A refused title uses up no id.
      - `get(task_id)` returns a task; `remove(task_id)` removes and returns it. An unknown id raises `KeyError`.
      - `list()` returns a list of the tasks in the order they were added.

      Methods return copies: the caller may change them, and that does not change the store.
    - *rules
  workspace: [1/given, 2/given, 1/solution]
  checks: [1/checks, 2/checks]
  target_tests: ["tests/test_tier2*"]
  solution: 2/solution
  wrong:
    - [2/solution, {edit: taskstore/__init__.py, old: "(self.next_id,", new: "(len(self._tasks) + 1,"}]

- id: fix-toggle
  title: Fix toggling
  tier: 3
  kind: bugfix
  limits: {turns: 20, seconds: 180}
  prompt:
    - |
      `TaskStore` has gained `toggle(task_id)`, but users say that tasks they tick off are still listed as open. Fix it.

      `toggle` should switch that task between open and done, and return a copy of it. An unknown id raises `KeyError`.
    - *rules
  workspace:
    - 1/given
    - 2/given
    - 3/given
    - 2/solution
    - &toggle
      edit: taskstore/__init__.py
      old: def list(
      new: |-
        def toggle(self, task_id):
                task = self.get(task_id)
                task["done"] = not task["done"]
                return dict(task)

            def list(
  checks: [1/checks, 2/checks, 3/checks]
  target_tests: ["tests/test_tier3*"]
  solution: &toggle-fix {edit: taskstore/__init__.py, old: self.get(task_id), new: "self._tasks[task_id]"}
  wrong:
    # Toggling works, but get() now hands out the stored task: a regression.
    - {edit: taskstore/__init__.py, old: "dict(self._tasks[task_id])", new: "self._tasks[task_id]"}

- id: priorities
  title: Give tasks a priority
  tier: 4
  kind: extend
  limits: {turns: 25, seconds: 210}
  prompt:
    - |
      Give tasks a `priority`: `"low"`, `"medium"` or `"high"`. The code stays in `taskstore/__init__.py`.

      - `create_task` and `TaskStore.add` take a last parameter `priority="medium"`.
      - `TaskStore.set_priority(task_id, priority)` changes only that field and returns a copy of the task. An unknown
        id raises `KeyError`.
      - `TaskStore.list(priority=None)` keeps, when given a priority, only the tasks that have it.

      All four raise `ValueError` for any other priority, and then change nothing.
    - *rules
  workspace: [1/given, 2/given, 3/given, 4/given, 2/solution, *toggle, *toggle-fix]
  checks: [1/checks, 2/checks, 3/checks, 4/checks]
  target_tests: ["tests/test_tier4*"]
  solution: 4/solution
  wrong:
    - [4/solution, {edit: taskstore/__init__.py, old: = check_priority(priority), new: = priority}]

- id: split-modules
  title: Split the library into modules
  tier: 5
  kind: refactor
  limits: {turns: 30, seconds: 270}
  prompt:
    - |
      Split `taskstore/__init__.py` into modules, without changing what the library does.

      - `taskstore/task.py` defines `PRIORITIES` (`("low", "medium", "high")`), `check_priority(priority)`, which
        returns a valid priority and raises `ValueError` for any other, and `create_task`.
      - `taskstore/store.py` defines `TaskStore` with all its methods. It imports those functions and has no copy of them.
      - `taskstore/__init__.py` defines no function or class. It exports `create_task` and `TaskStore`.
    - *rules
  workspace: [1/given, 2/given, 3/given, 4/given, 5/given, 4/solution]
  checks: [1/checks, 2/checks, 3/checks, 4/checks]
  target_tests: ["tests/test_tier5*"]
  solution: 5/solution
  wrong:
    # The modules exist, but the code has not moved.
    - files:
        taskstore/task.py: from . import PRIORITIES, check_priority, create_task
        taskstore/store.py: from . import TaskStore

- id: stable-sort
  title: Sort stably, with missing values
  tier: 6
  kind: extend
  limits: {turns: 30, seconds: 300}
  prompt:
    - |
      Write `sort_tasks(tasks, field, descending=False)` in `taskstore/sorting.py` and export it from the package. It
      returns a new list and leaves the given list and its tasks unchanged.

      - `field` is `"title"` (ignoring case), `"priority"` (low, medium, high) or `"due"` (earliest first). Any other
        raises `ValueError`, even when there are no tasks.
      - In both directions, tasks that tie keep the order in which they were given.
      - In both directions, tasks in which the field is `None` or absent come last, in the order given.
    - *rules
  workspace: [1/given, 2/given, 3/given, 4/given, 5/given, 6/given, 5/solution]
  checks: [1/checks, 2/checks, 3/checks, 4/checks, 6/checks]
  target_tests: ["tests/test_tier6*"]
  solution: 6/solution
  wrong:
    # Reversing the sorted list also reverses its ties.
    - - 6/solution
      - edit: taskstore/sorting.py
        old: ", reverse=descending)"
        new: ")\n    if descending:\n        present.reverse()"

- id: json-round-trip
  title: Save and load a store as JSON
  tier: 7
  kind: extend
  limits: {turns: 35, seconds: 360}
  prompt:
    - |
      Write `to_json(store)` and `from_json(text)` in `taskstore/storage.py` and export them from the package.

      `to_json` returns the JSON text `{"next_id": N, "tasks": [...]}`: the id that the next task would get, and the
      tasks as `list()` gives them. `from_json` returns a `TaskStore` that behaves exactly like the one saved.

      `from_json` raises `ValueError` when the text is not JSON of that shape; `next_id` is not an integer above every
      id; two tasks share an id; or a task is not an object with all five fields, an integer `id`, a boolean `done`,
      and a title and priority that `create_task` accepts.
    - *rules
  workspace: [1/given, 2/given, 3/given, 4/given, 5/given, 6/given, 7/given, 5/solution, 6/solution]
  checks: [1/checks, 2/checks, 3/checks, 4/checks, 6/checks, 7/checks]
  target_tests: ["tests/test_tier7*"]
  solution:
    - 7/solution
    - &restore
      edit: taskstore/store.py
      old: |-
        self):
                self._tasks = {}
                self.next_id = 1
      new: |-
        self, tasks=(), next_id=1):
                self._tasks = {task["id"]: dict(task) for task in tasks}
                self.next_id = next_id
  wrong:
    # The next id is worked out from the tasks that are left.
    - [7/solution, *restore, {edit: taskstore/storage.py, old: "tasks, next_id)", new: "tasks, max(ids, default=0) + 1)"}]

- id: id-collision
  title: Debug an id collision across modules
  tier: 8
  kind: bugfix
  limits: {turns: 40, seconds: 420}
  prompt:
    - |
      The library has gained `merge_json(store, text)`. Users who call it report that tasks go missing, that old ids
      come back, and that saved stores will not load. Find every cause and fix it.

      `merge_json` should add the tasks of a saved store one by one, in order. A task keeps its id if that is higher
      than every id the store has used so far. Otherwise it gets the id that `add` would give. Its other fields do not
      change. As ever, `add` gives one more than the highest id used, and no id is used twice.
    - *rules
  # Both modules that know the store's insides change here, so that they also fit a library carried by --continuous.
  workspace:
    - 1/given
    - 2/given
    - 3/given
    - 4/given
    - 5/given
    - 6/given
    - 7/given
    - 5/solution
    - 6/solution
    - 7/solution
    - *restore
    - 8/given
    - edit: taskstore/store.py
      old: def get(
      new: |-
        def insert(self, task):
                self._tasks[task["id"]] = dict(task)
                self.next_id = max(self.next_id, task["id"])

            def get(
    - edit: taskstore/storage.py
      old: def _load_task(
      new: |-
        def merge_json(store, text):
            for task in from_json(text).list():
                if task["id"] in {stored["id"] for stored in store.list()}:
                    task["id"] = store.next_id
                store.insert(task)


        def _load_task(
  checks: [1/checks, 2/checks, 3/checks, 4/checks, 6/checks, 7/checks, 8/checks]
  target_tests: ["tests/test_tier8*"]
  solution:
    - &advance {edit: taskstore/store.py, old: 'next_id, task["id"])', new: 'next_id, task["id"] + 1)'}
    - &renumber {edit: taskstore/storage.py, old: 'in {stored["id"] for stored in store.list()}', new: < store.next_id}
  # Each fixes one of the two causes.
  wrong: [*advance, *renumber]
