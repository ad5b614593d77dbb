# Sourced by each task's setup. Makes the server origin.git, with hooks/pre-receive, and turns app/ into its clone.
# The files in later/ are for commits that have not been pushed yet.
set -e
git init -q --bare -b main --template= origin.git
git init -q -b main --template= app
cd app
git config user.name Developer
git config user.email developer@example.com
git remote add origin ../origin.git
git add -A
git commit -q -s -m "Start the project"
git push -q -u origin main
mv ../hooks ../origin.git/hooks
chmod +x ../origin.git/hooks/pre-receive

commit() {
    folder=$1
    shift
    cp -R "../later/$folder/." .
    git add -A
    git commit -q "$@"
}
trap 'rm -rf ../later ../start.sh' EXIT
