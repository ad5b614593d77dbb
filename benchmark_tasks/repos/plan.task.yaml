- id: express-plan-move
  title: Plan moving a helper
  kind: plan
  mode: plan
  tags: [plan, express]
  prompt:
    - >-
      Plan moving the function `checkQuantity` into the existing module that defines the error it throws. Leave no
      re-export behind.
    - {file: ../_projects/prompts/plan.md}
  workspace: ../_projects/express
  answer: |
    {"steps": [
      {"file": "src/errors.js", "action": "Add checkQuantity"},
      {"file": "src/services/products.js", "action": "Remove it and import it"},
      {"file": "src/services/orders.js", "action": "Import it from its new place"}
    ]}
  wrong:
    - answer: '{"steps": [{"file": "src/errors.js"}, {"file": "src/services/products.js"}]}'
  verify:
    - python: |
        from grading import plan_is
        files = [
            "src/errors.js",
            "src/services/products.js",
            "src/services/orders.js",
        ]
        plan_is(agent_output, files)

- id: express-plan-page-size
  title: Plan a setting that crosses layers
  kind: plan
  mode: plan
  tags: [plan, express]
  prompt:
    - >-
      The largest page size is fixed in the code. Plan making it a setting that is read with the other settings and
      handed down as an argument to the function that uses it. Use no global state.
    - {file: ../_projects/prompts/plan.md}
  workspace: ../_projects/express
  answer: |
    {"steps": [
      {"file": "src/config.js", "action": "Read the setting"},
      {"file": "src/app.js", "action": "Pass it to both routers"},
      {"file": "src/routes/products.js", "action": "Pass it to paginate"},
      {"file": "src/routes/orders.js", "action": "Pass it to paginate"},
      {"file": "src/lib/paginate.js", "action": "Take it as an argument"}
    ]}
  wrong:
    - answer: '{"steps": [{"file": "src/config.js"}, {"file": "src/lib/paginate.js"}]}'
  verify:
    - python: |
        from grading import plan_is
        files = [
            "src/config.js",
            "src/app.js",
            "src/routes/products.js",
            "src/routes/orders.js",
            "src/lib/paginate.js",
        ]
        plan_is(agent_output, files)

- id: react-plan-today-prop
  title: Plan passing a prop down
  kind: plan
  mode: plan
  tags: [plan, react]
  prompt:
    - >-
      The badge that shows when a card is due reads the clock itself. Plan having `App` read the date once and pass it
      down by props alone, without context. Order the steps from the outermost component to the innermost.
    - {file: ../_projects/prompts/plan.md}
  workspace: ../_projects/react
  answer: |
    {"steps": [
      {"file": "src/App.jsx", "action": "Call today()"},
      {"file": "src/components/Board.jsx", "action": "Pass the date on"},
      {"file": "src/components/Lane.jsx", "action": "Pass the date on"},
      {"file": "src/components/Card.jsx", "action": "Pass the date on"},
      {"file": "src/components/DueBadge.jsx", "action": "Use the prop"}
    ]}
  wrong:
    - answer: '{"steps": [{"file": "src/App.jsx"}, {"file": "src/components/DueBadge.jsx"}]}'
    - answer: '{"steps": [{"file": "src/App.jsx"}, {"file": "src/components/Lane.jsx"}, {"file": "src/components/Board.jsx"}, {"file": "src/components/Card.jsx"}, {"file": "src/components/DueBadge.jsx"}]}'
  verify:
    - python: |
        from grading import plan_is
        files = [
            "src/App.jsx",
            "src/components/Board.jsx",
            "src/components/Lane.jsx",
            "src/components/Card.jsx",
            "src/components/DueBadge.jsx",
        ]
        plan_is(agent_output, files, order=zip(files, files[1:]))

- id: nest-plan-rename
  title: Plan renaming a field
  kind: plan
  mode: plan
  tags: [plan, nest]
  prompt:
    - >-
      Plan renaming the `hourlyRate` field of rooms to `centsPerHour`. Function parameters keep their names.
    - {file: ../_projects/prompts/plan.md}
  workspace: ../_projects/nest
  answer: |
    {"steps": [
      {"file": "src/rooms/rooms.service.ts", "action": "Rename the field in the type and the data"},
      {"file": "src/bookings/bookings.service.ts", "action": "Read the new field"}
    ]}
  wrong:
    - answer: '{"steps": [{"file": "src/rooms/rooms.service.ts"}, {"file": "src/bookings/bookings.service.ts"}, {"file": "src/lib/pricing.js"}]}'
  verify:
    - python: |
        from grading import plan_is
        files = [
            "src/rooms/rooms.service.ts",
            "src/bookings/bookings.service.ts",
        ]
        plan_is(agent_output, files)

- id: next-plan-async
  title: Plan making a function asynchronous
  kind: plan
  mode: plan
  tags: [plan, next]
  prompt:
    - >-
      `findRecipe` is to return a promise, while `allRecipes` stays as it is. Plan the change.
    - {file: ../_projects/prompts/plan.md}
  workspace: ../_projects/next
  answer: |
    {"steps": [
      {"file": "src/lib/recipes.js", "action": "Make findRecipe async"},
      {"file": "src/app/(site)/recipes/[slug]/page.jsx", "action": "Await it"},
      {"file": "src/app/api/recipes/[slug]/route.js", "action": "Await it"}
    ]}
  wrong:
    - answer: '{"steps": [{"file": "src/lib/recipes.js"}, {"file": "src/app/api/recipes/[slug]/route.js"}]}'
  verify:
    - python: |
        from grading import plan_is
        files = [
            "src/lib/recipes.js",
            "src/app/(site)/recipes/[slug]/page.jsx",
            "src/app/api/recipes/[slug]/route.js",
        ]
        plan_is(agent_output, files)
