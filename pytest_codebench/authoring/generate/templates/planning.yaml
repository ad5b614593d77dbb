task:
  kind: plan
  mode: plan
  prompt: |
    $goal

    Reply with JSON: `{"steps": [{"file": "<path from the project's root>", "action": "<what to do>"}]}`.
    Give one step for each existing file that has to change, and none for any other file.
  workspace: $workspace
  answer: $right_plan
  wrong: [{answer: $wrong_plan}]
  verify:
    - python: |
        from grading import plan_is
        plan_is(agent_output, $right, order=$order)

families:
  plan_rename:
    goal: Plan renaming the function `$target` to `${target}Of`, with no alias. File names and comments stay as they are.
    action: Rename the function
    workspace: &modules [fixtures/$project, {files: $files}]

  plan_port:
    goal: >-
      Plan adding JSDoc types to `src/lib/$top.js` and to every module that it loads, directly or not.
      A module must come after all the modules that it imports.
    action: Add JSDoc types
    workspace: *modules

  plan_removal:
    goal: >-
      Plan deleting `src/lib/$target.js`, and then, for as long as there is one, every module that has lost its last
      importer. Modules that nothing imports today are entry points, and the others of those stay. Ignore comments.
    action: Delete the file
    workspace: *modules

  plan_prop:
    goal: >-
      `$top` is to take a `theme` prop, which `$leaf` is to use. Plan passing it down by props alone, without context.
      Order the steps from the outermost component to the innermost.
    action: Take the theme prop
    workspace: [fixtures/react, {files: $files}]

  plan_injection:
    goal: >-
      Plan the smallest change that has Nest inject the one existing instance of `${Used}Service` into the constructor
      of `${User}Service`. Make no module global.
    action: Wire the service in
    workspace:
      - fixtures/nest
      - files:
          src/$user/$user.service.ts: |
            import { Injectable } from "@nestjs/common";

            @Injectable()
            export class ${User}Service {}
          src/$used/$used.service.ts: |
            import { Injectable } from "@nestjs/common";

            @Injectable()
            export class ${Used}Service {}
          src/$user/$user.module.ts: |
            import { Module } from "@nestjs/common";
            ${import_line}import { ${User}Service } from "./$user.service.js";

            @Module({ imports: [$imports], providers: [${User}Service] })
            export class ${User}Module {}
          src/$used/$used.module.ts: |
            import { Module } from "@nestjs/common";
            import { ${Used}Service } from "./$used.service.js";

            @Module({ providers: [${Used}Service], exports: [$exports] })
            export class ${Used}Module {}
      - edit: src/app.module.ts
        old: "\n@Module({ imports: ["
        new: |-
          import { ${Used}Module } from "./$used/$used.module.js";
          import { ${User}Module } from "./$user/$user.module.js";

          @Module({ imports: [${User}Module, ${Used}Module,

  plan_client_boundary:
    goal: >-
      The build fails on the page `/$page`. Plan the fix that only adds directives, and keeps the page and as many of
      its components as possible on the server.
    action: Add the use client directive
    workspace:
      - fixtures/next
      - files: $files
      - files:
          src/app/$page/page.jsx: |
            $imports
            export default function Page() {
              return <main>$children</main>;
            }
