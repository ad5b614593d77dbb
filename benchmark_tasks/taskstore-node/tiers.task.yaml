# Laid out like ../taskstore: N/given is what tier N adds to the reference solution of the tiers before.

- id: create
  title: Create a task
  tier: 1
  kind: scratch
  limits: {turns: 15, seconds: 120}
  prompt:
    - |
      Start a to-do library. In `src/index.js`, export `createTask(id, title, { due = null } = {})`.

      It returns a plain object with the keys `id`, `title` (without surrounding whitespace), `due` (a `YYYY-MM-DD`
      string or `null`, kept as given) and `done` (`false`). A title that is blank or not a string throws a `RangeError`.
    - &rules {file: rules.md}
  workspace: 1/given
  checks: [1/checks]
  solution: 1/solution
  wrong:
    - [1/solution, {edit: src/index.js, old: title.trim() ===, new: title ===}]

- id: add-remove-list
  title: Add, remove and list tasks
  tier: 2
  kind: extend
  limits: {turns: 20, seconds: 150}
  prompt:
    - |
      Export a class `TaskStore` from `src/index.js`. Each new store is empty and independent of the others.

      - `add(title, options)` stores a task made by `createTask` with those options, if any, and returns it. Ids count
        up from 1 and are never used again. A refused title uses up no id.
      - `get(id)` returns a task; `remove(id)` removes and returns it. An unknown id throws a `RangeError`.
      - `list()` returns an array of the tasks in the order they were added.

      Methods return copies: the caller may change them, and that does not change the store.
    - *rules
  workspace: [1/given, 2/given, 1/solution]
  checks: [1/checks, 2/checks]
  target_tests: ["test/tier2*"]
  solution: 2/solution
  wrong:
    - [2/solution, {edit: src/index.js, old: "(this.nextId,", new: "(this.#tasks.size + 1,"}]

- id: fix-toggle
  title: Fix toggling
  tier: 3
  kind: bugfix
  limits: {turns: 20, seconds: 180}
  prompt:
    - |
      `TaskStore` has gained `toggle(id)`, but users say that tasks they tick off are still listed as open. Fix it.

      `toggle` should switch that task between open and done, and return a copy of it. An unknown id throws a `RangeError`.
    - *rules
  workspace:
    - 1/given
    - 2/given
    - 3/given
    - 2/solution
    - &toggle
      edit: src/index.js
      old: list() {
      new: |-
        toggle(id) {
            const task = this.get(id);
            task.done = !task.done;
            return { ...task };
          }

          list() {
  checks: [1/checks, 2/checks, 3/checks]
  target_tests: ["test/tier3*"]
  solution: &toggle-fix {edit: src/index.js, old: this.get(id), new: "this.#find(id)"}
  wrong:
    # Toggling works, but get() now hands out the stored task: a regression.
    - {edit: src/index.js, old: "{ ...this.#find(id) }", new: "this.#find(id)"}

- id: priorities
  title: Give tasks a priority
  tier: 4
  kind: extend
  limits: {turns: 25, seconds: 210}
  prompt:
    - |
      Give tasks a `priority`: `"low"`, `"medium"` or `"high"`. The code stays in `src/index.js`.

      - `createTask` and the store's `add` take the option `priority`, which is `"medium"` by default.
      - The store's `setPriority(id, priority)` changes only that field and returns a copy of the task. An unknown id
        throws a `RangeError`.
      - The store's `list({ priority } = {})` keeps, when given a priority, only the tasks that have it.

      All four throw a `RangeError` for any other priority, and then change nothing.
    - *rules
  workspace: [1/given, 2/given, 3/given, 4/given, 2/solution, *toggle, *toggle-fix]
  checks: [1/checks, 2/checks, 3/checks, 4/checks]
  target_tests: ["test/tier4*"]
  solution: 4/solution
  wrong:
    - [4/solution, {edit: src/index.js, old: = checkPriority(priority), new: = priority}]

- id: split-modules
  title: Split the library into modules
  tier: 5
  kind: refactor
  limits: {turns: 30, seconds: 270}
  prompt:
    - |
      Split `src/index.js` into modules, without changing what the library does.

      - `src/task.js` defines and exports `PRIORITIES` (`["low", "medium", "high"]`), `checkPriority(priority)`, which
        returns a valid priority and throws a `RangeError` for any other, and `createTask`.
      - `src/store.js` defines and exports `TaskStore` with all its methods. It imports those functions and has no copy
        of them.
      - `src/index.js` defines no function or class. It exports `createTask` and `TaskStore`.
    - *rules
  workspace: [1/given, 2/given, 3/given, 4/given, 5/given, 4/solution]
  checks: [1/checks, 2/checks, 3/checks, 4/checks]
  target_tests: ["test/tier5*"]
  solution: 5/solution
  wrong:
    # The modules exist, but the code has not moved.
    - files:
        src/task.js: export { PRIORITIES, checkPriority, createTask } from "./index.js";
        src/store.js: export { TaskStore } from "./index.js";

- id: stable-sort
  title: Sort stably, with missing values
  tier: 6
  kind: extend
  limits: {turns: 30, seconds: 300}
  prompt:
    - |
      Export `sortTasks(tasks, field, { descending = false } = {})` from `src/sorting.js`, and again from
      `src/index.js`. It returns a new array and leaves the given array and its tasks unchanged.

      - `field` is `"title"` (ignoring case), `"priority"` (low, medium, high) or `"due"` (earliest first). Any other
        throws a `RangeError`, even when there are no tasks.
      - In both directions, tasks that tie keep the order in which they were given.
      - In both directions, tasks in which the field is `null` or absent come last, in the order given.
    - *rules
  workspace: [1/given, 2/given, 3/given, 4/given, 5/given, 6/given, 5/solution]
  checks: [1/checks, 2/checks, 3/checks, 4/checks, 6/checks]
  target_tests: ["test/tier6*"]
  solution: 6/solution
  wrong:
    # Reversing the sorted array also reverses its ties.
    - - 6/solution
      - {edit: src/sorting.js, old: "(descending ? -1 : 1) * ", new: ""}
      - {edit: src/sorting.js, old: ...present, new: "...(descending ? present.reverse() : present)"}

- id: json-round-trip
  title: Save and load a store as JSON
  tier: 7
  kind: extend
  limits: {turns: 35, seconds: 360}
  prompt:
    - |
      Export `toJson(store)` and `fromJson(text)` from `src/storage.js`, and again from `src/index.js`.

      `toJson` returns the JSON text `{"nextId": N, "tasks": [...]}`: the id that the next task would get, and the
      tasks as `list()` gives them. `fromJson` returns a `TaskStore` that behaves exactly like the one saved.

      `fromJson` throws a `RangeError` when the text is not JSON, or not of that shape; `nextId` is not an integer above
      every id; two tasks share an id; or a task is not an object with all five fields, an integer `id`, a boolean
      `done`, and a title and priority that `createTask` accepts.
    - *rules
  workspace: [1/given, 2/given, 3/given, 4/given, 5/given, 6/given, 7/given, 5/solution, 6/solution]
  checks: [1/checks, 2/checks, 3/checks, 4/checks, 6/checks, 7/checks]
  target_tests: ["test/tier7*"]
  solution:
    - 7/solution
    - &restore
      edit: src/store.js
      old: |-
        #tasks = new Map();
          nextId = 1;
      new: |-
        #tasks;

          constructor(tasks = [], nextId = 1) {
            this.#tasks = new Map(tasks.map((task) => [task.id, { ...task }]));
            this.nextId = nextId;
          }
  wrong:
    # The next id is worked out from the tasks that are left.
    - [7/solution, *restore, {edit: src/storage.js, old: "tasks, data.nextId", new: "tasks, Math.max(0, ...ids) + 1"}]

- id: id-collision
  title: Debug an id collision across modules
  tier: 8
  kind: bugfix
  limits: {turns: 40, seconds: 420}
  prompt:
    - |
      The library has gained `mergeJson(store, text)`. Users who call it report that tasks go missing, that old ids
      come back, and that saved stores will not load. Find every cause and fix it.

      `mergeJson` should add the tasks of a saved store one by one, in order. A task keeps its id if that is higher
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
    - edit: src/store.js
      old: get(id) {
      new: |-
        insert(task) {
            this.#tasks.set(task.id, { ...task });
            this.nextId = Math.max(this.nextId, task.id);
          }

          get(id) {
    - edit: src/storage.js
      old: function parse(
      new: |-
        export function mergeJson(store, text) {
          for (const task of fromJson(text).list()) {
            if (store.list().some(({ id }) => id === task.id)) task.id = store.nextId;
            store.insert(task);
          }
        }

        function parse(
  checks: [1/checks, 2/checks, 3/checks, 4/checks, 6/checks, 7/checks, 8/checks]
  target_tests: ["test/tier8*"]
  solution:
    - &advance {edit: src/store.js, old: "nextId, task.id)", new: "nextId, task.id + 1)"}
    - &renumber {edit: src/storage.js, old: "store.list().some(({ id }) => id === task.id)", new: task.id < store.nextId}
  # Each fixes one of the two causes.
  wrong: [*advance, *renumber]
