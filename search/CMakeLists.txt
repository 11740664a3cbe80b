add_library(
  warpcheck_search STATIC
  campaign.cpp checker.cpp edge_values.cpp kitchen.cpp layout.cpp patterns.cpp postmortem.cpp protocol.cpp recipe.cpp
  reductions.cpp replay.cpp session.cpp shrinker.cpp supervisor.cpp worker.cpp)
target_link_libraries(warpcheck_search PUBLIC warpcheck_runner warpcheck_formats PRIVATE Threads::Threads)
