task:
  kind: question
  mode: ask
  prompt: |
    $question

    End your reply with one line of the form `ANSWER: <$form>`.
  workspace: $workspace
  answer: "ANSWER: $right"
  wrong: [{answer: "ANSWER: $wrong"}]
  verify:
    - python: |
        from grading import answer_is
        answer_is(agent_output, "$right", any_order=True)

families:
  importers:
    question: Which files import `src/lib/$target.js` directly?
    form: &paths paths from the project's root, separated by commas
    workspace: &modules [fixtures/$project, {files: $files}]

  loaded_modules:
    question: Which other files are loaded, directly or not, when `src/lib/$top.js` is imported?
    form: *paths
    workspace: *modules

  return_value:
    question: What does `$top($value)` return in this project?
    form: number
    workspace: *modules

  layered_setting:
    question: What is the setting `$key` when this project runs in $stage?
    form: number
    workspace:
      - fixtures/$project
      - files:
          src/settings/base.js: |
            export default { $base };
          src/settings/staging.js: |
            export default { $staging };
          src/settings/production.js: |
            export default { $production };
          src/settings/region.js: |
            export default { $region };
          src/settings/index.js: |
            import base from "./base.js";
            import production from "./production.js";
            import region from "./region.js";
            import staging from "./staging.js";

            const layers = { production, staging };

            export function settingsFor(stage) {
              return { ...base, ...$first, ...$last };
            }

  express_route:
    question: Which handler function answers `GET $url`?
    form: function name
    workspace:
      - fixtures/express
      - files:
          src/routes/$mount.js: |
            import { Router } from "express";

            $handlers
            const router = Router();
            $routes
            export default router;
      - edit: src/app.js
        old: import { seedProducts }
        new: |-
          import ${mount}Router from "./routes/$mount.js";
          import { seedProducts }
      - edit: src/app.js
        old: app.use(errorHandler);
        new: |-
          app.use("/v2/$mount", ${mount}Router);
            app.use(errorHandler);

  next_page:
    question: Which page file does Next.js render for the URL `$url`?
    form: path from the project's root
    workspace: [fixtures/next, {files: $files}]

  nest_path:
    question: At which URL path does the running server call `${Name}Controller.$method`?
    form: path, starting with a slash
    workspace:
      - fixtures/nest
      - files:
          src/$name.controller.ts: |
            import { Controller, Get } from "@nestjs/common";

            @Controller("$base")
            export class ${Name}Controller {$members
            }
      - {edit: src/main.ts, old: '"office"', new: '"$prefix"'}
      - edit: src/app.module.ts
        old: "\n@Module({"
        new: |-
          import { ${Name}Controller } from "./$name.controller.js";

          @Module({ controllers: [${Name}Controller],

  react_prop:
    question: Which number appears on the page when `<$top />` is rendered with no props?
    form: number
    workspace:
      - fixtures/react
      - files: $files
      - files:
          src/components/$leaf.jsx: |
            export function $leaf({ size = $default }) {
              return <output>{size}</output>;
            }
