import { useState } from "react";
import { Board } from "./components/Board.jsx";
import { Toolbar } from "./components/Toolbar.jsx";
import { useBoard } from "./hooks/useBoard.js";

export function App() {
  const [board, dispatch] = useBoard();
  const [query, setQuery] = useState("");
  return (
    <main>
      <Toolbar query={query} onQuery={setQuery} dispatch={dispatch} />
      <Board board={board} query={query} dispatch={dispatch} />
    </main>
  );
}
