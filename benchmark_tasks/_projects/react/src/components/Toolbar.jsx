export function Toolbar({ query, onQuery, dispatch }) {
  function add(form) {
    dispatch({ type: "added", title: form.get("title"), due: form.get("due") || null });
  }
  return (
    <header>
      <input aria-label="Search" value={query} onChange={(event) => onQuery(event.target.value)} />
      <form action={add}>
        <input aria-label="Title" name="title" />
        <input aria-label="Due" name="due" type="date" />
        <button>Add</button>
      </form>
    </header>
  );
}
