export const metadata = { title: { default: "Pantry", template: "%s | Pantry" } };

export default function RootLayout({ children }) {
  return (
    <html lang="en">
      <body>{children}</body>
    </html>
  );
}
