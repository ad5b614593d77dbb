- id: express-default-port
  title: Find a default
  kind: question
  mode: ask
  tags: [ask, express]
  prompt: |
    On which port does the server listen when no environment variable is set?

    End your reply with one line of the form `ANSWER: <number>`.
  workspace: ../_projects/express
  answer: "ANSWER: 4310"
  wrong:
    - answer: "ANSWER: 3000"
  verify:
    - python: |
        from grading import answer_is
        answer_is(agent_output, "4310")

- id: express-order-total
  title: Follow the pricing rules
  kind: question
  mode: ask
  tags: [ask, express]
  prompt: |
    On a freshly started server, what `total` does an order for 12 of `HINGE-40` get?

    End your reply with one line of the form `ANSWER: <number>`.
  workspace: ../_projects/express
  answer: "ANSWER: 5232"
  wrong:
    - answer: "ANSWER: 4637"
    - answer: "ANSWER: 5040"
  verify:
    - python: |
        from grading import answer_is
        answer_is(agent_output, "5232")

- id: express-refused-order
  title: Follow an error to its status
  kind: question
  mode: ask
  tags: [ask, express]
  prompt: |
    On a freshly started server, a client with a valid key posts an order with two lines, each for 2 of `CLAMP-S`.
    Which HTTP status does it get?

    End your reply with one line of the form `ANSWER: <number>`.
  workspace: ../_projects/express
  answer: "ANSWER: 409"
  wrong:
    - answer: "ANSWER: 201"
    - answer: "ANSWER: 201, 401, 404, 409, 422"
  verify:
    - python: |
        from grading import answer_is
        answer_is(agent_output, "409")

- id: react-storage-key
  title: Work out a storage key
  kind: question
  mode: ask
  tags: [ask, react]
  prompt: |
    Under which `localStorage` key is the board saved?

    End your reply with one line of the form `ANSWER: <key>`.
  workspace: ../_projects/react
  answer: "ANSWER: laneboard.cards.v3"
  wrong:
    - answer: "ANSWER: laneboard.cards"
  verify:
    - python: |
        from grading import answer_is
        answer_is(agent_output, "laneboard.cards.v3")

- id: react-unused-component
  title: Find dead code
  kind: question
  mode: ask
  tags: [ask, react]
  prompt: |
    Which component is defined but never rendered?

    End your reply with one line of the form `ANSWER: <component name>`.
  workspace: ../_projects/react
  answer: "ANSWER: Progress"
  wrong:
    - answer: "ANSWER: DueBadge"
    - answer: "ANSWER: Board, Card, DueBadge, Lane, Progress, Toolbar"
  verify:
    - python: |
        from grading import answer_is
        answer_is(agent_output, "Progress")

- id: nest-guarded-paths
  title: Put routes together from decorators
  kind: question
  mode: ask
  tags: [ask, nest]
  prompt: |
    Which URL paths of the running server need the staff token? Write parameters as the code does, such as `/a/:b`.

    End your reply with one line of the form `ANSWER: <paths without methods, separated by commas>`.
  workspace: ../_projects/nest
  answer: "ANSWER: /office/spaces/:id/closure, /office/reservations/takings"
  wrong:
    - answer: "ANSWER: /spaces/:id/closure, /reservations/takings"
    - answer: "ANSWER: /office/spaces/:id/closure"
  verify:
    - python: |
        from grading import answer_is
        answer_is(agent_output, "/office/spaces/:id/closure, /office/reservations/takings", any_order=True)

- id: nest-evening-price
  title: Follow a price across modules
  kind: question
  mode: ask
  tags: [ask, nest]
  prompt: |
    What `price` does a booking of the library from 17:15 to 19:00 get?

    End your reply with one line of the form `ANSWER: <number>`.
  workspace: ../_projects/nest
  answer: "ANSWER: 6300"
  wrong:
    - answer: "ANSWER: 4900"
    - answer: "ANSWER: 7350"
  verify:
    - python: |
        from grading import answer_is
        answer_is(agent_output, "6300")

- id: nest-closed-room
  title: Tell which check comes first
  kind: question
  mode: ask
  tags: [ask, nest]
  prompt: |
    Staff have closed the attic. Which HTTP status does a request to book it from 06:00 to 07:00 get?

    End your reply with one line of the form `ANSWER: <number>`.
  workspace: ../_projects/nest
  answer: "ANSWER: 410"
  wrong:
    - answer: "ANSWER: 400"
  verify:
    - python: |
        from grading import answer_is
        answer_is(agent_output, "410")

- id: next-redirected-page
  title: Follow redirects to a page
  kind: question
  mode: ask
  tags: [ask, next]
  prompt: |
    A browser asks for `/cookbook/quick` and follows all redirects. Which page file renders what it finally gets?

    End your reply with one line of the form `ANSWER: <path from the project's root>`.
  workspace: ../_projects/next
  answer: "ANSWER: src/app/(site)/recipes/quick/page.jsx"
  wrong:
    - answer: "ANSWER: src/app/(site)/recipes/[slug]/page.jsx"
  verify:
    - python: |
        from grading import answer_is
        answer_is(agent_output, "src/app/(site)/recipes/quick/page.jsx")

- id: next-quick-slugs
  title: Work out what a page lists
  kind: question
  mode: ask
  tags: [ask, next]
  prompt: |
    Which recipes does the page of quick recipes link to?

    End your reply with one line of the form `ANSWER: <their slugs, separated by commas>`.
  workspace: ../_projects/next
  answer: "ANSWER: flatbread, 3-egg-omelette"
  wrong:
    - answer: "ANSWER: 3-egg-omelette"
    - answer: "ANSWER: lentil-soup, flatbread, mac-and-cheese, 3-egg-omelette"
  verify:
    - python: |
        from grading import answer_is
        answer_is(agent_output, "flatbread, 3-egg-omelette", any_order=True)
