# Values and sizes need no kernel, so the public generators share them.
add_library(warpcheck_values STATIC edge_values.cpp patterns.cpp recipe.cpp)
target_link_libraries(warpcheck_values PUBLIC warpcheck_core)

add_library(
  warpcheck_search STATIC
  advice.cpp campaign.cpp checker.cpp export.cpp kitchen.cpp layout.cpp postmortem.cpp program.cpp protocol.cpp
  pursuit.cpp reductions.cpp replay.cpp saved_cases.cpp session.cpp shrinker.cpp signatures.cpp supervisor.cpp sweep.cpp
  views.cpp worker.cpp)
target_link_libraries(warpcheck_search PUBLIC warpcheck_values warpcheck_runner warpcheck_formats PRIVATE Threads::Threads)
