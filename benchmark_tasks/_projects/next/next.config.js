export default {
  async redirects() {
    return [
      { source: "/cookbook/:slug", destination: "/dishes/:slug", permanent: true },
      { source: "/dishes/:slug", destination: "/recipes/:slug", permanent: true },
      { source: "/today", destination: "/recipes/quick", permanent: false },
    ];
  },
};
