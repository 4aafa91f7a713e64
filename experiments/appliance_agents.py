"""A Mesa agent for the appliance plant."""

from floorsweep.agents import Task, Worker


class Unblocker(Worker):
    """Goes where a full buffer holds up other machines. Otherwise it finishes the job that has the least work left."""

    def choose(self, tasks: list[Task]) -> Task:
        return min(tasks, key=lambda task: (-task.blocking, task.work_left))
