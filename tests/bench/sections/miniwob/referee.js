// Added to each MiniWoB++ page. Starts one seeded episode, and tells the server the reward that the page gave.

addEventListener("load", () => {
  const endEpisode = core.endEpisode;
  core.endEpisode = (reward, ...rest) => {
    navigator.sendBeacon(`/reward/${location.search.slice(1)}`, String(reward));
    endEpisode(reward, ...rest);
  };
  Math.seedrandom(location.search);
  core.startEpisodeReal();
});
