"""The scenarios that depend on who holds a file, on the file systems of containers."""

from runtime_programs import file_systems, pass_on_file_system

SCENARIOS = [
    "test_folder.py::test_runs_in_new_pid_namespaces_take_over_each_others_files",
    "test_folder.py::test_runs_in_new_containers_keep_the_folder_bounded",
    "test_folder.py::test_a_process_that_nobody_has_reaped_holds_no_file",
    "test_folder.py::test_sixty_four_live_processes_share_a_folder",
    "test_forks.py::test_each_process_counts_in_storage_of_its_own[prefork-17-9-wrapper]",
    "test_forks.py::test_a_daemon_keeps_the_spare_of_the_process_that_started_it",
    "test_forks.py::test_a_program_takes_its_files_over_from_itself_after_exec",
    "test_threads.py::test_a_first_count_fits_on_a_small_signal_stack[-O0-plugin]",
    "test_monitor.py::test_a_reset_drops_the_earlier_phases",
]


@file_systems
def test_each_file_has_one_holder_and_the_monitor_finds_it(ws, file_system):
    pass_on_file_system(ws, file_system, *SCENARIOS)
