task:
  kind: scratch
  prompt: $prompt
  workspace: {files: $files}
  solution: {files: $solution}
  wrong: [{files: $mistaken}]
  verify:
    - python: |
        from grading import folder_is
        folder_is("$folder", $right)

families:
  file_digest:
    prompt: >
      One file in `builds/` belongs to build $marker. Write that file's SHA-256, in lower-case hex and alone, to
      `out/result.txt`. Put nothing else in `out/`.

  log_totals:
    prompt: >
      In all files of `logs/`, find the requests for `/$route` that ended with a 5xx status and took more than $slow ms.
      Write their total time in milliseconds, as a bare number, to `out/result.txt`. Put nothing else in `out/`.

  run_program:
    prompt: >
      Use `unlock.py` to get the code of the account `$name`, with the settings that this folder's notes call current.
      Write the code alone to `out/result.txt`. Put nothing else in `out/`.
    files:
      NOTES.md: |
        Codes used to be made with one round. The current setting is $rounds rounds.
      unlock.py: |
        import argparse
        import hashlib

        parser = argparse.ArgumentParser(description="Print an account's code.")
        parser.add_argument("account")
        parser.add_argument("--rounds", type=int, default=1)
        options = parser.parse_args()
        print(hashlib.pbkdf2_hmac("sha256", options.account.encode(), b"$salt", options.rounds).hex()[:12])

  unwrap:
    prompt: >
      `inbox/$name.txt` holds a message that was encoded several times; each layer starts with the name of its encoding
      and a colon. Write the plain message alone to `out/result.txt`. Put nothing else in `out/`.

  sort_files:
    prompt: >
      Move each file of `$folder/` whose state is final into a subfolder of `$folder/` named after the file's `$field`
      value. Keep names and contents, leave drafts where they are, and add no other file there.

  remove_copies:
    prompt: >
      Some files in `$folder/` have exactly the same content. Of each such group, keep the one whose name comes first
      in the alphabet and delete the others. Change nothing else there.

  query_database:
    prompt: >
      Apply the scripts in `migrations/`, in order, to an empty SQLite database. Add up the amounts of at least $floor
      in the table `$table`, and write the sum, as a bare number, to `out/result.txt`. Put nothing else in `out/`.
    files:
      migrations/001.sql: |
        CREATE TABLE $table (kind TEXT, amount INTEGER);
        INSERT INTO $table VALUES $rows;
      migrations/002.sql: |
        UPDATE $table SET amount = amount + $bonus WHERE kind = '$group';
