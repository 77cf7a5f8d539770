add_library(cobra_profile STATIC
  block_match.c bytes.c flow.c image_reader.c input_file.c live_folder.c monitor_sync.c path_budget.c pool.c
  profile.c records.c replace_file.c sealed_check.c sealed_read.c sealed_write.c store.c tally.c
  unit_decode.c unit_encode.c unit_sources.c difference.c parts.c ranks.c workers.c
  misses.c misses_pmu.c misses_timer.c point_costs.c predictability.c
  memory_file.c memory_model.c misses_model.c statstack.c
  cells.c listed_paths.c selection_find.c selection_parse.c sequences.c trace_reader.c unit_kinds.c
  choices.c facts.c live_thread.c growth.c unit_rows.c observed_inputs.c
  fingerprint.c tally_coding.c
  index/cache.c index/function.c index/pages.c index/read.c index/summary.c index/write.c
  contexts.c contexts_coding.c frame_pads.c
  observations.c observations_decode.c observations_encode.c observations_file.c observations_fold.c)
target_include_directories(cobra_profile PUBLIC ${UTHASH_INCLUDE_DIR})
target_link_libraries(cobra_profile PUBLIC cobra_paths cobra_phases PkgConfig::XXHASH PkgConfig::ZSTD pthread)
